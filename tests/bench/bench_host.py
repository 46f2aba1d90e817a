"""What the shim costs its host, on the fake driver. Each figure is a run with it less one without.

bench_host.py BUILD [PART...]
"""

import json
import math
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

# Name: threads, kernels, grid sizes, launches a thread.
LOADS = {
    "one kernel": (1, 1, 1, 500_000),
    "16 threads on their own streams": (16, 1, 1, 50_000),
    "10,000 kernels": (1, 10_000, 1, 500_000),
    "a new grid at every launch": (1, 1, 1_000_000, 500_000),
}
START_PAIRS = 2000
MEMORY_MARKS = (1_000_000, 10_000_000, 30_000_000, 100_000_000)

build = Path(sys.argv[1]).resolve()
PLAIN = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": str(build / "tests")}
SHIM = {"LD_PRELOAD": str(build / "libwarplint.so"), "WARPLINT_LOG": "/dev/null"}


def run(words: list[object], variables: dict[str, str]) -> list[int]:
    """The numbers that the program prints."""
    output = subprocess.check_output([str(word) for word in words], env=PLAIN | variables)
    return [int(word) for word in output.split()]


def count_instructions(load: tuple[int, ...], variables: dict[str, str]) -> list[int]:
    """Of each thread, in the order of their creation."""
    with tempfile.TemporaryDirectory() as folder:
        valgrind = ["valgrind", "-q", "--tool=callgrind", "--instr-atstart=no", "--fair-sched=yes"]
        files = ["--separate-threads=yes", f"--callgrind-out-file={folder}/out"]
        run([*valgrind, *files, build / "tests/bench-launches", *load], variables)
        paths = sorted(Path(folder).glob("out-*"))
        return [int(path.read_text().rsplit("totals:", 1)[1]) for path in paths]


def instructions() -> None:
    print("Instructions added to a warm launch, under callgrind (aim: at most 170, and 400 in all)")
    if not shutil.which("valgrind"):
        print("  skipped: valgrind is not installed")
        return
    print(f"  {'':34}{'host':>8}{'helper':>8}")
    for name, load in LOADS.items():
        plain = sum(count_instructions(load, {}))
        if not plain:
            sys.exit("bench-launches was built without valgrind's headers: remove it and try again")
        threads = count_instructions(load, SHIM)
        helper = threads.pop(1)  # cuInit starts it, before the program makes any thread
        launches = load[0] * load[3]
        print(f"  {name:34}{(sum(threads) - plain) / launches:8.0f}{helper / launches:8.0f}")


def waits() -> None:
    print("Time added to a launch while reports are written, with any wait for the helper")
    print(f"  {'':34}{'mean':>10}{'longest 250 launches':>24}")
    launches = 2_000_000
    for name, kernels in (("one kernel", 1), ("10,000 kernels", 10_000)):
        words = [build / "tests/bench-launches", 1, kernels, 1, launches]
        plain, _ = run(words, {})
        with tempfile.TemporaryDirectory() as folder:
            busy, longest = run(words, SHIM | {"WARPLINT_DIR": folder})
        print(f"  {name:34}{(busy - plain) / launches:7.0f} ns{longest / 1e6:21.1f} ms")


def shapes() -> None:
    plain, ours = (run([build / "tests/bench-shapes"], variables)[0] for variables in ({}, SHIM))
    print(f"A million distinct configurations: {ours / 1e9:.2f} s, and {plain / 1e9:.2f} s plain")


def microseconds_to_run(program: str, variables: dict[str, str]) -> float:
    began = time.perf_counter_ns()
    os.waitpid(os.posix_spawn(program, [program], variables), 0)
    return (time.perf_counter_ns() - began) / 1000


def start() -> None:
    print("Time added to a process without CUDA, from spawn to exit (aim: under 500 us)")
    program = shutil.which("true") or sys.exit("there is no program named true")
    plain, added = [], []
    for pair in range(START_PAIRS):
        order = (False, True) if pair % 2 else (True, False)
        took = {shim: microseconds_to_run(program, SHIM if shim else {}) for shim in order}
        plain.append(took[False])
        added.append(took[True] - took[False])
    added.sort()
    # The median's interval is that of the sign test, which other work on the machine hardly moves.
    ranks = math.ceil(1.96 * math.sqrt(START_PAIRS) / 2)
    low, high = added[START_PAIRS // 2 - ranks], added[START_PAIRS // 2 + ranks]
    error = 1.96 * statistics.stdev(added) / math.sqrt(START_PAIRS)
    print(f"  {START_PAIRS} pairs of `true`, which alone takes {statistics.median(plain):.0f} us")
    print(f"  median {statistics.median(added):.0f} us (95%: {low:.0f} to {high:.0f})")
    mean = statistics.mean(added)
    print(f"  mean   {mean:.0f} us (95%: {mean - error:.0f} to {mean + error:.0f})")


def memory() -> None:
    print("Private memory added, with threads, streams, modules, graphs and shapes changing")
    words = [build / "tests/bench-churn", *MEMORY_MARKS]
    fresh = {"FAKE_FRESH_HANDLES": "1"}
    plain = run(words, fresh)
    with tempfile.TemporaryDirectory() as folder:
        shim = run(words, fresh | SHIM | {"WARPLINT_DIR": folder})
        report = json.loads(next(Path(folder).glob("*.json")).read_text())
    added = [(total - without) / 1024 for without, total in zip(plain, shim, strict=True)]
    print(f"  {'launches':>12}{'resident':>14}{'heap in use':>14}{'free heap':>14}")
    for row, mark in enumerate(MEMORY_MARKS):
        print(f"  {mark:12,}" + "".join(f"{mib:10.1f} MiB" for mib in added[3 * row : 3 * row + 3]))
    gaps = ", ".join(f"{gap['gap']} {gap['count']:,}" for gap in report["gaps"])
    print(f"  not checked: {gaps or 'nothing'}")


PARTS = {part.__name__: part for part in (instructions, waits, shapes, start, memory)}

if __name__ == "__main__":
    if unknown := set(sys.argv[2:]) - set(PARTS):
        sys.exit(f"no part named {min(unknown)}; there are {', '.join(PARTS)}")
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} processors")
    for chosen in sys.argv[2:] or PARTS:
        PARTS[chosen]()
        sys.stdout.flush()
