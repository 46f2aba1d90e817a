"""Minutes of threads, captures and churn: the counts stay exact, and memory stays flat."""

import os
from concurrent.futures import ThreadPoolExecutor

from launch_tests import check_counts

MOST_GROWTH_KIB = 1024


def growth_kib(run):
    """Over the second half, by when every table has had time to fill."""
    readings = [int(kib) for kib in run.printed("resident_kib")]
    return readings[-1] - readings[4]


def test_soak(runner, keep):
    """CUPTI's own memory grows, so that is watched in other processes, beside a plain one."""
    command = [runner.program("soak"), os.environ.get("SOAK_SECONDS", "300")]
    ways = ({"cupti": True}, {}, {"WARPLINT_TRACE_FAULTS": "1"}, {"shim": False})
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda way: runner.run(command, **way), ways))
    traced, watched, marked, plain = runs
    for run in runs:
        keep(run)
    counts = check_counts(traced)
    growth = "second half grew {} KiB, {} with marks, and {} without the shim".format(
        *map(growth_kib, (watched, marked, plain))
    )
    for run in (watched, marked):
        assert run.report["launches"] == int(run.printed("direct")[0])
        assert run.report["graph_kernels"] == int(run.printed("in_graphs")[0])
        assert growth_kib(run) - max(growth_kib(plain), 0) < MOST_GROWTH_KIB, growth
    churn = ", ".join(f"{traced.printed(k)[0]} {k}" for k in ("captures", "streams", "threads"))
    return f"{counts}; {churn}; {growth}"


def tests():
    return {"soak": test_soak}
