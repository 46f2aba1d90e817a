"""What the busy time is for: operators, lines, arithmetic, kernels in graphs, and the rules."""

import json
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import busy
import reported
from rule_tests import PROGRAMS

LARGE_SHARE = 0.05
TIME_ERROR = 0.15
# kernels/rules/common.py prints the median of this many steps.
STEPS_OF_AN_EXAMPLE = 51


def run_all(runner, keep, *plays):
    """Each play is a command and its variables. They start at once, and take turns by a lock."""
    lock = str(runner.build / "gpu.lock")
    with ThreadPoolExecutor(len(plays)) as pool:
        runs = list(pool.map(lambda play: runner.run(play[0], GPU_LOCK=lock, **play[1]), plays))
    for run in runs:
        keep(run)
    return runs


def command(*words):
    return [sys.executable, busy.__file__, *words]


def assert_large_parts_agree(ours, theirs):
    large = {name: time for name, time in theirs.items() if time >= LARGE_SHARE * theirs.total()}
    errors = {name[:60]: round(ours[name] / time - 1, 3) for name, time in large.items()}
    assert errors and max(map(abs, errors.values())) <= TIME_ERROR, errors
    return errors


def test_operators(name, runner, keep):
    watched, reference = run_all(
        runner, keep, (command(name), {}), (command(name, "reference"), {"shim": False})
    )
    steps, ours = int(watched.printed("steps")[0]), Counter()
    for row in watched.report["operators"]:
        ours[row["name"]] += row["gpu_ns"] / 1e3 / steps
    errors = assert_large_parts_agree(ours, Counter(json.loads(reference.printed("operators")[0])))
    flop_error = watched.report["gflop"] * 1e9 / steps / int(reference.printed("flop")[0]) - 1
    assert abs(flop_error) <= 0.02, f"the FLOP are off by {flop_error:.1%}"
    return f"{errors}; the FLOP are off by {flop_error:.2%}"


def test_two_lines(runner, keep):
    (run,) = run_all(runner, keep, (command("two_lines"), {"SECONDS_A_RUN": "5"}))
    lines = Path(busy.__file__).read_text().splitlines()
    times = Counter()
    for row in run.report["operators"]:
        if number := row.get("site", {}).get("python_line"):
            times[lines[number - 1].rpartition("# ")[2]] += row["gpu_ns"]
    share = times["one part"] / (times["one part"] + times["three parts"])
    assert abs(share / 0.25 - 1) <= 0.2, share
    return f"the line with a quarter of the launches has {share:.1%} of the time"


def test_graph(name, runner, keep):
    stamped, traced, plain = run_all(
        runner,
        keep,
        (command(name), {}),
        (command(name), {"shim": False, "cupti": True}),
        (command(name), {"shim": False}),
    )
    assert stamped.printed("result") == plain.printed("result") != []
    assert any(probe["name"] == "graph-stamps" for probe in stamped.report["probes"])
    ours = Counter()
    for kernel in stamped.report["kernels"]:
        ours[kernel["symbol"]] += (kernel["gpu_ns"] or 0) + (kernel.get("graph_gpu_ns") or 0)
    errors = assert_large_parts_agree(ours, traced.gpu_ns + traced.graph_gpu_ns)
    slowdown = float(stamped.printed("time_us")[0]) / float(plain.printed("time_us")[0]) - 1
    assert slowdown < 0.005, f"the loop slows by {slowdown:.2%}"
    return f"{errors}; the loop slows by {slowdown:.2%}"


def check_gain(rule, faulty, fixed, steps):
    first = [finding["rule"] for finding in faulty.findings()[:2]]
    assert rule in first and not fixed.findings(rule), f"{first}; {fixed.findings(rule)}"
    gained_ms = steps * (float(faulty.printed("time_us")[0]) - float(fixed.printed("time_us")[0]))
    gained_ms /= 1e3
    promised_ms = faulty.findings(rule)[0]["gain_ns"] / 1e6
    words = f"it promises {promised_ms:.0f} ms, and the fix gains {gained_ms:.0f}"
    assert gained_ms / 2 <= promised_ms <= gained_ms * 2, words
    return words


def test_example(rule, runner, keep):
    plays = [([sys.executable, PROGRAMS / f"{rule}.py", form], {}) for form in ("faulty", "fixed")]
    return check_gain(rule, *run_all(runner, keep, *plays), STEPS_OF_AN_EXAMPLE)


def test_trainer(rule, faulty, fixed, runner, keep):
    plays = [(command("trainer", way), {}) for way in (faulty, fixed)]
    return check_gain(rule, *run_all(runner, keep, *plays), 1)


def test_reported(runner, keep):
    forms = [(case.__name__, form) for case in reported.CASES for form in ("faulty", "fixed")]
    plays = [([sys.executable, reported.__file__, *words], {}) for words in forms]
    runs = iter(run_all(runner, keep, *plays))
    found, missed = {}, {}
    for case, (rule, _) in reported.CASES.items():
        try:
            found[case.__name__] = check_gain(rule, next(runs), next(runs), 1)
        except AssertionError as error:
            missed[case.__name__] = str(error)[:300]
    words = f"found: {found}; missed: {missed}"
    assert len(missed) <= 1, words
    return words


def tests():
    rules = ("misaligned-matmul", "slow-attention", "debug-mode", "shared-gpu")
    rules += ("unfused-operators", "slow-operator")
    return (
        {f"busy/operators/{n}": partial(test_operators, n) for n in ("gpt2", "resnet", "lora")}
        | {f"busy/graphs/{name}": partial(test_graph, name) for name in busy.GRAPHS}
        | {f"busy/gain/{rule}": partial(test_example, rule) for rule in rules}
        | {
            "busy/two_lines": test_two_lines,
            "busy/reported": test_reported,
            "busy/gain/trainer": partial(test_trainer, "misaligned-matmul", "", "padded"),
            "busy/gain/trainer-eager": partial(test_trainer, "slow-attention", "eager", ""),
        }
    )
