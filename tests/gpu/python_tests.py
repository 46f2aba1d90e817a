"""The wheel with PyTorch: budgets under pytest, and the regions of a training step."""

import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from runs import Run, Skipped

BUDGETS = """
import pytest
import torch

budget = pytest.mark.warplint


@pytest.fixture
def x():
    return torch.ones(1024, device="cuda")


@budget(waits=0)
def test_item(x):
    total = 0
    for _ in range(20):
        total += x.sum().item()  # read back


@budget(warnings=0, waits=0, launches=50)
def test_neighbour(x):
    total = torch.zeros((), device="cuda")
    for _ in range(20):
        total += x.sum()


@budget(launches=29)
def test_launches(x):
    for _ in range(30):
        x.mul_(2)  # launch


@budget(waits=0)
def test_kinds_of_wait(x):
    x.cpu()
    torch.ones(8).cuda()
    torch.cuda.synchronize()
    bool(x[0])


@budget(warnings=0)
def test_warning(x):
    for _ in range(3000):
        x.sum().item()  # warned of


@pytest.mark.parametrize("turn", ["first", "second"])
@budget(waits=0, launches=0)
def test_step(turn):
    model = torch.nn.Linear(256, 256, device="cuda")
    model(torch.ones(64, 256, device="cuda")).square().mean().backward()
"""

TRAIN = """
import contextlib, collections, json, time
import torch, warplint

layers = [torch.nn.Linear(4096, 4096, device="cuda") for _ in range(4)]
model = torch.nn.Sequential(*layers)
optimizer = torch.optim.SGD(model.parameters(), 1e-4)
batch = torch.randn(2048, 4096, device="cuda")
clock = collections.Counter()


@contextlib.contextmanager
def timed(name):
    with warplint.region(name):
        start = time.perf_counter_ns()
        yield
        torch.cuda.synchronize()
        clock[name] += time.perf_counter_ns() - start


def step(region):
    with region("load"):
        end = time.perf_counter() + 0.004
        while time.perf_counter() < end:
            pass
    with region("forward"):
        loss = model(batch).square().mean()
    with region("backward"):
        loss.backward()
    with region("optimizer"):
        optimizer.step()
        optimizer.zero_grad()


for _ in range(3):
    step(contextlib.nullcontext)
torch.cuda.synchronize()
for _ in range(100):
    step(timed)
with open("own.json", "w") as file:
    json.dump({"clock": clock, "report": warplint.report()}, file)
"""


@cache
def installed(build):
    """A folder for the samples, with the wheel in its site/."""
    wheels = list(build.glob("warplint-*.whl"))
    if not wheels or not all(map(importlib.util.find_spec, ("torch", "pytest", "pip"))):
        raise Skipped(f"it needs PyTorch, pytest, pip and the wheel of `make wheel` in {build}")
    folder = tempfile.TemporaryDirectory()
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--target=site", wheels[0]]
    done = subprocess.run(pip, cwd=folder.name, capture_output=True, text=True)
    assert not done.returncode, done.stderr[-2000:]
    return folder


def run_in(folder, *command):
    site = f"{folder}/site"
    paths = os.pathsep.join(filter(None, [site, os.environ.get("PYTHONPATH")]))
    env = os.environ | {"PYTHONPATH": paths, "PATH": f"{site}/bin:{os.environ['PATH']}"}
    env["TMPDIR"] = str(folder)
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=120)
    return Run(done.stdout, done.stderr)


@cache
def run_pytest(build):
    """One run serves several tests, since importing PyTorch takes most of its time."""
    folder = Path(installed(build).name)
    (folder / "test_budgets.py").write_text(BUDGETS)
    options = "--warplint", "--junitxml=junit.xml", "test_budgets.py"
    run = run_in(folder, sys.executable, "-m", "pytest", *options)
    cases = []
    if (folder / "junit.xml").exists():
        cases = ElementTree.parse(folder / "junit.xml").iter("testcase")
    # What a failure, an error or a skip says; empty for a pass.
    return run, {case.get("name"): "".join(one.text or one.tag for one in case) for case in cases}


def outcomes(runner):
    run, found = run_pytest(runner.build)
    assert len(found) == 7, f"pytest did not run the tests:\n{(run.stdout + run.stderr)[-2000:]}"
    return found


def at(words):
    return f"at test_budgets.py:{BUDGETS[: BUDGETS.index(words)].count(chr(10)) + 1}\n"


def test_budget(runner, keep):
    keep(run_pytest(runner.build)[0])
    found = outcomes(runner)
    expected = f"20 waits for the GPU, but the budget is 0\n  20 {at('# read back')}"
    assert expected in found["test_item"], found["test_item"] or "it passed"
    assert not found["test_neighbour"], found["test_neighbour"]
    return f"its neighbour passes, and the test with .item() fails:\n{found['test_item']}"


def test_counts(runner, keep):
    found = outcomes(runner)
    launches, waits = found["test_launches"], found["test_kinds_of_wait"]
    assert f"30 launches, but the budget is 29\n  30 {at('# launch')}" in launches, launches
    assert "4 waits for the GPU" in waits and waits.count("\n  1 at ") == 4, waits
    return "30 launches, and one wait for each of .cpu(), .cuda(), synchronize() and bool()"


def test_first_use(runner, keep):
    found = outcomes(runner)
    first, second = found["test_step[first]"], found["test_step[second]"]
    assert first == second and "launches" in first and "wait" not in first, f"{first}\n{second}"
    return f"a step has no wait, and the same launches when it starts cuBLAS:\n{first}"


def test_warning(runner, keep):
    failure = outcomes(runner)["test_warning"]
    assert f"hidden-sync {at('# warned of')}" in failure, failure or "it passed"
    assert "3000 calls" in failure, failure
    return failure


def test_regions(runner, keep):
    folder = Path(installed(runner.build).name)
    (folder / "train.py").write_text(TRAIN)
    run = run_in(folder, "warplint", "run", "--format=json", "--", sys.executable, "train.py")
    assert (folder / "own.json").exists(), run.stderr[-2000:]
    run.report, run.stdout = json.loads(run.stdout), ""
    keep(run)
    own = json.loads((folder / "own.json").read_text())
    clock, ranges = own["clock"], {one["name"]: one for one in run.report["time"]["ranges"]}
    assert ranges.keys() == clock.keys(), list(ranges)
    busy = {name: one["busy_ns"] / one["wall_ns"] for name, one in ranges.items()}
    words = "; ".join(
        f"{name} {ranges[name]['wall_ns'] / 1e6:.0f} ms ({ns / 1e6:.0f} by the program's clock), "
        f"{busy[name]:.0%} busy"
        for name, ns in clock.items()
    )
    # Polls sample the time, so the error is a share of the whole.
    slack = 0.04 * sum(clock.values())
    assert all(abs(ranges[name]["wall_ns"] - ns) < slack for name, ns in clock.items()), words
    assert busy["load"] < 0.2 and min(busy["forward"], busy["backward"]) > 0.8, words
    assert all(name in own["report"] for name in clock), own["report"][:2000]
    return words


def tests():
    return {
        "python/budget": test_budget,
        "python/exact-counts": test_counts,
        "python/first-use": test_first_use,
        "python/warning": test_warning,
        "python/regions": test_regions,
    }
