"""Faults, hangs and broken captures: each names its line, and the host sees the same errors."""

import sys
from functools import partial
from pathlib import Path

from time_tests import lines_of, lines_to_blame

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE.parents[1] / "kernels/rules"
RULES = ("kernel-fault", "gpu-hang", "broken-capture")
TRACED = {"WARPLINT_TRACE_FAULTS": "1"}


def suspects_of(run, rule):
    """A broken capture has no suspects but its own call."""
    (finding,) = run.findings(rule)
    return finding.get("suspects") or [finding]


def test_twin(rule, runner, keep):
    program = runner.program(f"rules/{rule}")
    lines = enumerate((PROGRAMS / f"{rule}.cu").read_text().splitlines(), 1)
    blamed = {n for n, line in lines if line.endswith("// blame")}
    plain = runner.run([program, "faulty"], shim=False)
    usual, traced = (runner.run([program, "faulty"], merged=True, **how) for how in ({}, TRACED))
    fixed = runner.run([program, "fixed"], merged=True, **TRACED)
    for run in (usual, traced, fixed):
        keep(run)
    assert plain.printed("error") == usual.printed("error") == traced.printed("error")
    suspects = [lines_of(suspect) for suspect in suspects_of(usual, rule)]
    assert blamed in suspects and len(suspects) <= 8, usual.stderr
    assert [lines_of(suspect) for suspect in suspects_of(traced, rule)] == [blamed], traced.stderr
    assert not any(fixed.findings(other) for other in RULES), fixed.stderr
    assert (usual.gate, fixed.gate) == (rule != "gpu-hang", 0), usual.stderr
    return f"among {len(suspects)}, and alone when traced"


def test_fault(name, rule, runner, keep):
    in_python = name in ("embedding", "out_of_bounds")
    command = [sys.executable, HERE / "faults.py"] if in_python else [runner.program("faults")]
    run = runner.run([*command, name], merged=True, may_die=True, **TRACED)
    keep(run)
    blamed = lines_to_blame("faults.py" if in_python else "faults.cu", name)
    suspects = suspects_of(run, rule)
    (guilty,) = (suspect for suspect in suspects if lines_of(suspect) == blamed)
    streams = [suspect.get("stream") for suspect in suspects]
    assert len(set(streams)) == len(streams) == (4 if name == "four_streams" else 1), run.stderr
    return f"{guilty.get('kernel', rule)[:40]}, with {guilty.get('arguments')}"


def tests():
    faults = ("four_streams", "aborting", "embedding", "out_of_bounds")
    return (
        {f"failures/{rule}": partial(test_twin, rule) for rule in RULES}
        | {f"failures/{name}": partial(test_fault, name, "kernel-fault") for name in faults}
        | {"failures/querying": partial(test_fault, "querying", "broken-capture")}
    )
