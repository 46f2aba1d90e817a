"""The shim beside other tools and libraries: each still gives its results, and so does the shim."""

import re
import shutil
import sys

from launch_tests import check_counts
from runs import Skipped
from workloads import command_for

LOAD_BOTH = """
import ctypes, sys
plugins = [ctypes.CDLL(path) for path in sys.argv[1:]]
for launches in (10, 20):
    for plugin in plugins:
        print("runtime", plugin.run_kernels(launches))
"""


def tool(name):
    if not shutil.which(name):
        raise Skipped(f"no {name}")
    return name


def launches_by_name(run):
    return {kernel["name"]: kernel["launches"] for kernel in run.report["kernels"]}


def test_profiler(runner, keep):
    run = runner.run(command_for("profiled"))
    keep(run)
    traced = int(run.printed("result")[0])
    assert traced == run.report["launches"] > 1000, (traced, run.report["launches"])
    return f"torch.profiler and the shim each saw {traced} kernels"


def test_ncu(runner, keep):
    metric = "launch__block_size"
    options = ["--csv", "--clock-control=none", "--launch-count=9"]
    options += [f"--metrics={metric},smsp__inst_executed.sum"]
    run = runner.run([tool("ncu"), *options, runner.program("app")])
    keep(run)
    blocks = re.findall(rf'"{metric}","[^"]*","(\d+)"', run.stdout)
    assert blocks == ["8", "256", "256"] * 3, run.stdout[-2000:]
    assert launches_by_name(run) == {"gather<float>": 100, "normalise": 100, "activate": 100}
    assert run.findings("sub-warp-block")
    return "ncu profiled 9 kernels, and the shim counted all 300 and warned"


def test_sanitizer(runner, keep):
    run = runner.run([tool("compute-sanitizer"), runner.program("overrun")])
    keep(run)
    assert "Invalid __global__ write of size 4" in run.stdout, run.stdout[-2000:]
    assert launches_by_name(run) == {"work<float>": 10, "overrun": 1}
    clean = runner.run(["compute-sanitizer", runner.program("rules/device-sync"), "fixed"])
    keep(clean)
    assert "ERROR SUMMARY: 0 errors" in clean.stdout, clean.stdout[-2000:]
    return "it finds the planted write, and nothing in a clean program"


def test_two_runtimes(runner, keep):
    plugins = [runner.program("libplugin-12.so"), runner.program("libplugin.so")]
    run = runner.run([sys.executable, "-c", LOAD_BOTH, *plugins], cupti=True)
    keep(run)
    if run.printed("runtime") == ["12"] * 4:
        raise Skipped("the toolkit is CUDA 12 too")
    assert run.printed("runtime") == ["12", "13"] * 2
    assert launches_by_name(run) == {"halve<12>": 30, "halve<13>": 30}
    assert len(run.findings("sub-warp-block")) == 2
    return check_counts(run)


def test_nvtx(runner, keep):
    run = runner.run(command_for("ranges"), NVTX_INJECTION64_PATH=runner.shim)
    keep(run)
    ranges = [finding["site"].get("range") for finding in run.findings("hidden-sync")]
    assert ranges == ["normalise"], ranges
    return "the finding names its range"


def shared_tests():
    return {
        "company/torch.profiler": test_profiler,
        "company/ncu": test_ncu,
        "company/compute-sanitizer": test_sanitizer,
        "company/two-runtimes": test_two_runtimes,
    }


def lone_tests():
    return {"company/nvtx": test_nvtx}
