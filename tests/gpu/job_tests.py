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
# For each fault: its rule, its cause, and the ranks that it names.
FAULTS = {
    "sleep": ("straggler", "code", "1"),
    "loader": ("straggler", "data-loading", "1"),
    "collection": ("straggler", "garbage-collection", "0-3"),
    "uneven": ("straggler", "uneven-work", "0-3"),
    "accumulation": ("exposed-communication", "accumulation", "0-3"),
}
GAIN_FACTOR, MOST_COST = 1.5, 0.005


def run_job(runner, words, ranks, shim="libwarplint.so", **variables):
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


def test_fault(fault, ranks, backend, runner, keep):
    rule, cause, late = FAULTS[fault]
    run = partial(run_job, runner, ranks=ranks, BACKEND=backend)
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
    return (
        {f"jobs/two-{way}": partial(test_fault, "sleep", 2, way) for way in ("nccl", "gloo")}
        | {f"jobs/{fault}": partial(test_fault, fault, 4, "nccl") for fault in FAULTS}
        | {"jobs/cost": test_cost}
    )
