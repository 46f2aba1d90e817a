"""The tests that need a GPU. CUPTI and the driver are the oracles. Prints each figure it measures."""

import argparse
import fnmatch
import json
import sys
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from runs import Runner, Skipped
from workloads import WORKLOADS

HERE = Path(__file__).parent
RULES = sorted(path.stem for path in (HERE / "../../kernels/rules").glob("*.cu"))
PROGRAMS = ["forms", "forms-shared", "forms-per-thread", "driver_api"]


def check_counts(run):
    ours = Counter()
    for kernel in run.report["kernels"]:
        ours[kernel.get("symbol")] += kernel["launches"]
    assert +ours == +run.direct, (
        f"only ours: {ours - run.direct}; only CUPTI's: {run.direct - ours}"
    )
    assert run.report["launches"] == run.direct.total() > 0
    return f"{run.report['launches']} launches, as CUPTI"


def check_occupancy(run):
    asked = [
        (kernel["name"], shape)
        for kernel in run.report["kernels"]
        for shape in kernel["configurations"]
        if shape["driver_blocks_per_sm"] is not None
    ]
    wrong = [(n, s) for n, s in asked if s["modelled_blocks_per_sm"] != s["driver_blocks_per_sm"]]
    assert asked and not wrong, f"{len(wrong)} of {len(asked)} differ from the driver: {wrong[:4]}"
    return f"{len(asked)} configurations, as the driver"


def test_program(command, runner, keep):
    with ThreadPoolExecutor() as pool:
        plain = pool.submit(runner.run, command, shim=False)
        watched = runner.run(command, cupti=True)
        keep(watched)
        assert watched.printed("result") == plain.result().printed("result") != []
    assert watched.report["complete"]
    return f"{check_counts(watched)}; {check_occupancy(watched)}; same result"


def test_refusals(runner, keep):
    run = runner.run([runner.program("forms"), "refusals"])
    keep(run)
    said = {finding["kernel"]: finding["message"] for finding in run.findings("invalid-launch")}
    expected = {
        "refused<0>": "grid.x is 0",
        "refused<1>": "grid.y is 70000",
        "refused<2>": "2048 threads is over the limit of 1024",
        "refused<3>": "block.z is 128",
        "refused<4>": "launch bound of 128",
        "refused<5>": "without opting in",
        "refused<6>": "this GPU's limit",
        "refused<7>": "whole number of clusters",
        "refused<8>": "cluster of 16 blocks",
        "refused<9>": "cooperative launch",
        "hungry<150, 1>": "registers a thread for 512 threads",
    }
    wrong = {
        name: said.get(name) for name, words in expected.items() if words not in said.get(name, "")
    }
    assert not wrong, wrong
    assert run.report["launches"] == 0
    return f"{len(expected)} limits named"


def test_rule(rule, runner, keep):
    program = runner.program(f"rules/{rule}")
    faulty, fixed = (runner.run([program, variant]) for variant in ("faulty", "fixed"))
    keep(faulty)
    keep(fixed)
    times = f"faulty {faulty.printed('time_us')[0]} us, fixed {fixed.printed('time_us')[0]} us"
    assert faulty.findings(rule), f"no warning; {times}"
    assert not fixed.findings(rule), f"{fixed.findings(rule)}; {times}"
    if rule != "invalid-launch":
        assert faulty.printed("result") == fixed.printed("result")
    return times


def all_tests(runner):
    """Tests that may share the GPU, and tests that time it."""
    commands = {name: [runner.program(name)] for name in PROGRAMS}
    commands |= {name: [sys.executable, str(HERE / "workloads.py"), name] for name in WORKLOADS}
    shared = {f"counts/{name}": partial(test_program, line) for name, line in commands.items()}
    shared["refusals"] = test_refusals
    alone = {f"rules/{rule}": partial(test_rule, rule) for rule in RULES}
    return shared, alone


def run_test(name, test, runner, kept):
    try:
        outcome, words = "passed", test(runner, lambda run: kept.append((name, run)))
    except Skipped as reason:
        outcome, words = "skipped", reason
    except Exception:
        outcome, words = "failed", traceback.format_exc(limit=-1)[-2500:]
    print(f"{outcome:8}{name}: {words}", flush=True)
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--keep", type=Path, help="a file for every run's log and report")
    parser.add_argument("patterns", nargs="*", default=["*"], help="globs of test names")
    arguments = parser.parse_args()
    runner = Runner(arguments.build.resolve())
    kept, outcomes = [], Counter()
    for tests, workers in zip(all_tests(runner), (8, 1), strict=True):
        names = [n for n in tests if any(fnmatch.fnmatch(n, glob) for glob in arguments.patterns)]
        with ThreadPoolExecutor(workers) as pool:
            for future in [pool.submit(run_test, n, tests[n], runner, kept) for n in names]:
                outcomes[future.result()] += 1
        if arguments.keep:
            arguments.keep.write_text(json.dumps([{"test": n, **vars(run)} for n, run in kept]))
    print(", ".join(f"{outcomes[word]} {word}" for word in ("passed", "failed", "skipped")))
    return 1 if outcomes["failed"] or not outcomes["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
