"""Loops that waste time or leak: each gets its rule first, at its line, and `diff` fails on it."""

import json
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from runs import Skipped
from time_tests import check_cause, lines_to_blame, run_loop

LOOPS = {
    "repeated-setup": "handle plan compiling graph module streams events registering",
    "alloc-churn": "pool",
    "tiny-copies": "tiny_uploads tiny_blocking tiny_memsets row_by_row.py",
    "launch-queue-full": "queue",
    "managed-migration": "managed",
    "hidden-sync": "pageable overlap",
    "tensor-cores-unused": "sgemm fp32_matmul.py fp32_convolution.py",
    "layout-conversion": "layout.py",
    "resource-leak": "leak_memory leak_pinned leak_pooled leak_streams leak_events leak_graphs "
    "leak_modules kept_outputs.py",
}


def run_both(runner, name):
    if name.endswith(".py"):
        with ThreadPoolExecutor() as pool:
            return pool.map(partial(run_loop, runner, name, merged=True), ("faulty", "fixed"))
    command = [runner.program("waste"), name]
    if name not in runner.run(command[:1], shim=False).stdout.split():
        raise Skipped("it was built without cuBLAS, cuFFT and NVRTC")
    return (runner.run([*command, form], merged=True) for form in ("faulty", "fixed"))


def diff_status(runner, before, after):
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, "before.json"), Path(folder, "after.json")]
        for path, run in zip(paths, (before, after), strict=True):
            path.write_text(json.dumps(run.report))
        diff = [runner.build / "warplint", "diff", *paths]
        return subprocess.run(diff, capture_output=True, check=False).returncode


def test_waste(rule, name, runner, keep):
    faulty, fixed = run_both(runner, name)
    keep(faulty)
    keep(fixed)
    source = "loops.py" if name.endswith(".py") else "waste.cu"
    words = check_cause(faulty, fixed, rule, lines_to_blame(source, name.removesuffix(".py")))
    assert diff_status(runner, fixed, faulty) == 1, f"diff passes; {words}"
    return words


def test_one_upload(runner, keep):
    run = runner.run([runner.program("waste"), "one_upload", "faulty"], merged=True)
    keep(run)
    assert not run.findings() and run.findings("hidden-sync", ("note",)), run.stderr
    return "a note"


def tests(in_python):
    return ({} if in_python else {"waste/one_upload": test_one_upload}) | {
        f"waste/{name}": partial(test_waste, rule, name)
        for rule, names in LOOPS.items()
        for name in names.split()
        if name.endswith(".py") == in_python
    }
