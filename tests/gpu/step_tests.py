"""The step against the program's own clock, and the account of loops whose host is held up."""

import sys
from functools import partial
from pathlib import Path

SHAPES = (
    *("mlp", "accumulation", "ddp", "convolutions", "gpt2", "generation", "graph", "evaluation"),
    *("logging", "jitted", "final_download", "launch_bound"),
)
# The first warning of each.
HOSTS = {
    "starved": "gpu-starved",
    "asleep": None,
    "worker_thread": "gpu-starved",
    "held_gil": "gpu-starved",
    "one_core": "hidden-sync",
    "busy_neighbours": "gpu-starved",
    "stopped": None,
    "long_start": None,
    "phases": "gpu-starved",
}


def run_steps(runner, name, keep):
    command = [sys.executable, Path(__file__).with_name("steps.py"), name]
    lock = str(runner.build / "gpu.lock")
    run = runner.run(command, cupti=True, ORACLE_TIMELINE="1", GPU_LOCK=lock)
    keep(run)
    return run


def test_step(name, runner, keep):
    run = run_steps(runner, name, keep)
    ours, theirs = run.report["time"].get("step_ns"), 1000 * float(run.printed("step_us")[0])
    words = f"{(ours or 0) / 1e6:.3f} ms; the program says {theirs / 1e6:.3f}"
    answers = [theirs / int(turns) for turns in ("1", *run.printed("turns"))]
    assert ours and any(abs(ours / answer - 1) <= 0.1 for answer in answers), words
    return words


def test_host(name, runner, keep):
    run = run_steps(runner, name, keep)
    time = run.report["time"]
    error = (time["busy_ns"] - run.timeline["busy_ns"]) / run.timeline["wall_ns"]
    words = f"the busy share is off by {100 * error:+.1f} points"
    assert abs(error) <= 0.05, words
    assert next((finding["rule"] for finding in run.findings()), None) == HOSTS[name], run.stderr
    return words


def tests():
    return {f"steps/{name}": partial(test_step, name) for name in SHAPES} | {
        f"steps/{name}": partial(test_host, name) for name in HOSTS
    }
