"""A job that dies for lack of memory, against the driver's own figures; and advice that is due."""

import re
import sys
from functools import partial
from pathlib import Path

from time_tests import lines_of, lines_to_blame

PROGRAM = Path(__file__).resolve().with_name("memory.py")
ALLOCATORS = {
    "plain": "",
    "expandable": "expandable_segments:True",
    "pool": "backend:cudaMallocAsync",
}
UNITS = {"bytes": 1, "KiB": 1 << 10, "MiB": 1 << 20, "GiB": 1 << 30}


def run_one(name, runner, keep, **how):
    run = runner.run([sys.executable, PROGRAM, name], merged=True, **how)
    keep(run)
    return run


def bytes_after(words, finding):
    number, unit = re.search(f"{words} ([0-9.]+) ([A-Za-z]+)", finding["message"]).groups()
    return float(number) * UNITS[unit]


def test_figure(name, allocator, runner, keep):
    run = run_one(name, runner, keep, may_die=True, PYTORCH_CUDA_ALLOC_CONF=ALLOCATORS[allocator])
    first = run.report["findings"][0]
    assert (first["rule"], first["severity"], run.gate) == ("failed-call", "error", 1), run.stderr
    assert not any("larger batch" in finding["fix"] for finding in run.findings()), run.stderr
    held, true = bytes_after("the process held", first), int(run.printed("driver")[0])
    if name == "kept_graph":
        assert lines_of(first["places"][0]) == lines_to_blame("memory.py", name), first
        assert "no_grad" in first["fix"], first
    assert abs(held / true - 1) < 0.05, (held, true)
    return f"{held / (1 << 30):.1f} GiB, against the driver's {true / (1 << 30):.1f}"


def test_crowded(runner, keep):
    first = run_one("crowded", runner, keep, may_die=True).report["findings"][0]
    others = bytes_after("CUDA itself held", first) / (1 << 30)
    assert 50 <= others <= 52.5 and "other processes" in first["fix"], first
    return f"others held {others} GiB, of which 50 in a tensor"


def test_no_error(name, runner, keep):
    run = run_one(name, runner, keep, may_die=name == "recovers")
    assert run.findings("failed-call", ("note", "warning")) and not run.gate, run.stderr
    return "the failure is no error"


def test_quiet(name, rule, runner, keep):
    run = run_one(name, runner, keep, WARPLINT_THRESHOLDS="hang-seconds=1")
    assert not run.findings(rule, ("note", "warning")), run.stderr
    return f"no {rule}"


def test_forked(runner, keep):
    run = run_one("forked", runner, keep)
    assert run.report["complete"] and run.findings("hidden-sync"), run.stderr
    return f"{run.report['launches']} launches"


def test_gloo(runner, keep):
    run = run_one("gloo", runner, keep)
    # It is only a note, since NCCL refuses ranks that share a GPU.
    (found,) = run.findings("exposed-communication", ("note",))
    assert "nccl" in found["fix"] and not run.findings(), run.findings()
    return found["message"]


def tests():
    figures = {
        f"memory/{name}-{allocator}": partial(test_figure, name, allocator)
        for name in ("kept_graph", "shrunk")
        for allocator in ALLOCATORS
    }
    return figures | {
        "memory/crowded": test_crowded,
        "memory/recovers": partial(test_no_error, "recovers"),
        "memory/capture": partial(test_no_error, "short_in_capture"),
        "advice/masked-range": partial(test_quiet, "masked_range", "uncoalesced-access"),
        "advice/checkpointed": partial(test_quiet, "checkpointed", "gpu-hang"),
        "advice/forked": test_forked,
        "advice/gloo": test_gloo,
    }
