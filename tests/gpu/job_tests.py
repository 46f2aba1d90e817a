"""Stragglers and exposed communication, with real NCCL and gloo ranks that share one GPU."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from bench_probes import slowdown

JOB = Path(__file__).with_name("uneven_job.py")
LOOPBACK = {
    "GLOO_SOCKET_IFNAME": "lo",
    "NCCL_SOCKET_IFNAME": "lo",
    "NCCL_NET": "Socket",
    "NCCL_NET_PLUGIN": "none",
    "NCCL_TUNER_PLUGIN": "none",
    "NCCL_IB_DISABLE": "1",
    "NCCL_RAS_ENABLE": "0",
    "NCCL_NVLS_ENABLE": "0",
    "OMP_NUM_THREADS": "1",
}
USUAL, COLLECTIVES = "libwarplint.so", "libwarplint-collectives.so"
# For each fault: its rule, its cause, the ranks that it names, and the shims that can see it.
FAULTS = {
    "sleep": ("straggler", "code", "1", (USUAL, COLLECTIVES)),
    "loader": ("straggler", "data-loading", "1", (USUAL, COLLECTIVES)),
    "collection": ("straggler", "garbage-collection", "0-3", (USUAL, COLLECTIVES)),
    "uneven": ("straggler", "uneven-work", "0-3", (COLLECTIVES,)),
    "accumulation": ("exposed-communication", "accumulation", "0-3", (COLLECTIVES,)),
}
GAIN_FACTOR, MOST_COST = 1.5, 0.005


def run_job(runner, words, ranks, shim, **variables):
    launcher = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={ranks}"]
    rendezvous = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    how = {"GPU_LOCK": str(runner.build / "gpu.lock"), "LD_PRELOAD": str(runner.build / shim)}
    return runner.run(
        [*launcher, *rendezvous, JOB, *words], merged=True, **how, **LOOPBACK, **variables
    )


def time_of(run):
    return int(run.printed("time_ns")[0])


def marked_line(fault):
    lines = enumerate(JOB.read_text().splitlines(), 1)
    return next((number for number, line in lines if line.endswith(f"# {fault}")), None)


def test_fault(fault, ranks, backend, shim, runner, keep):
    rule, cause, late, _ = FAULTS[fault]
    run = partial(run_job, runner, ranks=ranks, shim=shim, BACKEND=backend)
    with ThreadPoolExecutor() as pool:
        faulty, fixed = pool.map(run, ([fault, "faulty"], [fault, "fixed"]))
    keep(faulty)
    keep(fixed)
    assert not fixed.findings(rule), fixed.findings(rule)
    assert [finding["rule"] for finding in faulty.findings()] == [rule], faulty.findings()
    found = faulty.findings()[0]
    assert (found["cause"], found["ranks"]) == (cause, late), found
    assert marked_line(fault) in (None, found.get("site", {}).get("python_line")), found
    saved = time_of(faulty) - time_of(fixed)
    words = f"it promises {found['gain_ns'] / 1e6:.0f} ms, and the fix saves {saved / 1e6:.0f}"
    # Ranks that share a GPU use each other's idle time, so even batches save them nothing.
    assert fault == "uneven" or saved / GAIN_FACTOR < found["gain_ns"] < saved * GAIN_FACTOR, words
    return words


def test_cost(runner, keep):
    run = run_job(runner, ["cost", "fixed"], 2, "tests/libwarplint-switched.so")
    keep(run)
    added, error = slowdown(*json.loads(run.printed("turns")[0]))
    words = f"a DDP step slows by {added:+.2%} +- {error:.2%}"
    assert added < MOST_COST, words
    return words


def tests():
    named = {"jobs/cost": test_cost}
    for shim, way in ((USUAL, "usual"), (COLLECTIVES, "collectives")):
        for backend in ("nccl", "gloo"):
            named[f"jobs/{way}/two-{backend}"] = partial(test_fault, "sleep", 2, backend, shim)
        for fault, (*_, shims) in FAULTS.items():
            if shim in shims:
                named[f"jobs/{way}/{fault}"] = partial(test_fault, fault, 4, "nccl", shim)
    return named
