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
    """CUPTI's own memory grows, so that is watched in a second process, beside a plain one."""
    command = [runner.program("soak"), os.environ.get("SOAK_SECONDS", "300")]
    ways = ({"cupti": True}, {}, {"shim": False})
    with ThreadPoolExecutor() as pool:
        traced, watched, plain = runs = list(pool.map(lambda way: runner.run(command, **way), ways))
    for run in runs:
        keep(run)
    counts = check_counts(traced)
    assert watched.report["launches"] == int(watched.printed("direct")[0])
    assert watched.report["graph_kernels"] == int(watched.printed("in_graphs")[0])
    growth = f"second half grew {growth_kib(watched)} KiB, and {growth_kib(plain)} without the shim"
    assert growth_kib(watched) - max(growth_kib(plain), 0) < MOST_GROWTH_KIB, growth
    churn = ", ".join(f"{traced.printed(k)[0]} {k}" for k in ("captures", "streams", "threads"))
    return f"{counts}; {churn}; {growth}"


def tests():
    return {"soak": test_soak}
