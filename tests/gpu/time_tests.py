"""The account of time against CUPTI's timeline, and each gain against that of the real fix."""

import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent

# The top finding of each faulty loop.
CAUSES = {
    "sync_each_op": "stream-sync",
    "step_upload.py": "hidden-sync",
    "starved_loader.py": "gpu-starved",
    "no_workers.py": "gpu-starved",
    "batch_of_1.py": "launch-bound",
    "checkpoint.py": "gpu-starved",
    "item_each.py": "hidden-sync",
    "generate.py": "launch-bound",
    "round_trip.py": "gpu-starved",
}
# By how much a launch may be off, if the report says that it is too short to time.
ROUGH_NS = 2000
QUIET = ("harmless_sync", "server", "server.py")
LAUNCH_BOUND = ("sync_each_op", "tiny_kernels", "batch_of_1.py", "generate.py")
TRACED = (
    *("sweep", "one_long_launch", "graph", "dependent", "many_streams", "copies", "server"),
    *("step_upload.py", "starved_loader.py", "checkpoint.py", "round_trip.py"),
    *LAUNCH_BOUND,
)


def run_loop(runner, name, form, **how):
    program = [sys.executable, HERE / "loops.py"] if ".py" in name else [runner.program("loops")]
    command = [*program, name.removesuffix(".py"), form]
    return runner.run(command, GPU_LOCK=str(runner.build / "gpu.lock"), **how)


def lines_of(finding):
    sites = [finding[key] for key in ("site", "from", "to") if key in finding]
    return {site.get("python_line") or site.get("source_line") for site in sites}


def lines_to_blame(source, name):
    lines = enumerate((HERE / source).read_text().splitlines(), 1)
    return {n for n, line in lines if name in line.partition(" blame ")[2].split()}


def check_cause(faulty, fixed, rule, lines):
    gained_ms = (float(faulty.printed("time_us")[0]) - float(fixed.printed("time_us")[0])) / 1e3
    assert faulty.findings(), f"no warning; the fix gains {gained_ms:.0f} ms"
    top = faulty.findings()[0]
    promised_ms = top.get("gain_ns", 0) / 1e6
    words = f"{top['rule']} promises {promised_ms:.0f} ms; the fix gains {gained_ms:.0f}"
    assert top["rule"] == rule, words
    assert lines_of(top) and lines_of(top) <= lines, f"{lines_of(top)}; {words}"
    assert not fixed.findings(rule), f"{fixed.findings(rule)} in the fixed form; {words}"
    if rule == "resource-leak":
        return top["message"]
    assert 0.5 <= promised_ms / gained_ms <= 2, words
    return words


def test_cause(name, runner, keep):
    with ThreadPoolExecutor(2 if ".py" in name else 1) as pool:
        faulty, fixed = pool.map(partial(run_loop, runner, name, merged=True), ("faulty", "fixed"))
    keep(faulty)
    keep(fixed)
    source = "loops.py" if ".py" in name else "loops.cu"
    return check_cause(
        faulty, fixed, CAUSES[name], lines_to_blame(source, name.removesuffix(".py"))
    )


def test_quiet(name, runner, keep):
    run = run_loop(runner, name, "faulty")
    keep(run)
    assert not run.findings(), run.stderr
    return (
        f"no warning, and {run.report['time']['busy_ns'] / run.report['time']['wall_ns']:.0%} busy"
    )


def time_errors(run):
    """Our time over CUPTI's, less one, for each kernel and for graphs, if they hold a tenth of it."""
    ours = Counter(graphs=sum(graph["gpu_ns"] or 0 for graph in run.report["graphs"]))
    for kernel in run.report["kernels"]:
        ours[kernel["symbol"]] += kernel["gpu_ns"] or 0
    theirs = run.gpu_ns + Counter(graphs=run.timeline["graph_ns"])
    rough = {kernel["symbol"] for kernel in run.report["kernels"] if "gpu_ns_is_rough" in kernel}
    for name in rough & set(run.direct):
        assert abs(ours[name] - theirs[name]) <= ROUGH_NS * run.direct[name] or (
            theirs[name] < 0.1 * theirs.total()
        ), f"{name} is further off than a rough time may be"
    return {
        name: round(ours[name] / ns - 1, 3)
        for name, ns in theirs.items()
        if ns >= 0.1 * theirs.total() and name not in rough
    }


def check_account(run, points):
    """Idle time before the loop would dilute an error, so it is also held to the loop's time."""
    time = run.report["time"]
    ours = 100 * time["idle_ns"] / time["wall_ns"]
    theirs = 100 - 100 * run.timeline["busy_ns"] / run.timeline["wall_ns"]
    in_loop = (run.timeline["busy_ns"] - time["busy_ns"]) / float(run.printed("time_us")[0]) / 10
    untimed = any(gap["gap"] == "untimed-launches" for gap in run.report["gaps"])
    errors = {} if untimed else time_errors(run)
    words = f"idle {ours:.1f}%, CUPTI {theirs:.1f}%, {in_loop:+.1f} points of the loop; "
    words += "untimed" if untimed else f"times are off by {[*errors.values()]}"
    assert max(abs(ours - theirs), abs(in_loop)) <= points, words
    assert all(abs(error) <= 0.2 for error in errors.values()), words
    return words


def test_account(name, form, runner, keep):
    run = run_loop(runner, name, form, cupti=True, ORACLE_TIMELINE="1")
    keep(run)
    return check_account(run, 12 if name in LAUNCH_BOUND else 5)


def test_dependent_results(runner, keep):
    runs = [run_loop(runner, "dependent", "fixed", shim=shim) for shim in (True, False)]
    keep(runs[0])
    assert runs[0].printed("result") == runs[1].printed("result") != []
    ours, plain = (float(run.printed("time_us")[0]) for run in runs)
    return f"the same result from {runs[0].report['kernels'][0]['samples']} samples, in {ours / plain:.4f} of the time"


def all_tests():
    return (
        {f"time/cause/{name}": partial(test_cause, name) for name in CAUSES}
        | {f"time/quiet/{name}": partial(test_quiet, name) for name in QUIET}
        | {f"time/account/{name}": partial(test_account, name, "faulty") for name in TRACED}
        | {
            "time/account/sweep-ahead": partial(test_account, "sweep", "fixed"),
            "time/dependent": test_dependent_results,
        }
    )


def python_tests():
    return {name: test for name, test in all_tests().items() if name.endswith(".py")}


def lone_tests():
    return {name: test for name, test in all_tests().items() if not name.endswith(".py")}
