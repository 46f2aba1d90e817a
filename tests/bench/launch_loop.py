"""A launch-bound loop of Python on the fake driver. Prints the millionths of it that were pauses.

A machine's speed drifts by far more than warplint costs, so each short stretch of launches is
held against the median of those round it.
"""

import importlib
import statistics
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "python"))
gpu = importlib.import_module("framework")
STRETCHES, LAUNCHES, NEIGHBOURS = 8000, 50, 20


def stretch() -> int:
    began = time.perf_counter_ns()
    for _ in range(LAUNCHES):
        gpu.launch(micros=1 + 0 * sum(range(1000)))
    return time.perf_counter_ns() - began


gpu.launch()
times = [stretch() for _ in range(STRETCHES)]
groups = (times[at : at + NEIGHBOURS] for at in range(0, STRETCHES, NEIGHBOURS))
usual = sum(statistics.median(group) * NEIGHBOURS for group in groups)
print(round((sum(times) / usual - 1) * 1e6))
