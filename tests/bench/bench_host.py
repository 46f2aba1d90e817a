"""What the shim costs its host, on the fake driver. Each figure is a run with it less one without.

bench_host.py BUILD [PART...]
"""

import json
import math
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

# Name: threads, kernels, grid sizes, launches a thread.
LOADS = {
    "one kernel": (1, 1, 1, 500_000),
    "16 threads on their own streams": (16, 1, 1, 50_000),
    "10,000 kernels": (1, 10_000, 1, 500_000),
    "a new grid at every launch": (1, 1, 1_000_000, 500_000),
}
# Callgrind's names for what it can count, with the options that each needs. The caches that it
# simulates are the two that a core of a recent Xeon has to itself.
EVENTS = {"Ir": [], "DLmr": ["--cache-sim=yes", "--D1=49152,12,64", "--LL=2097152,16,64"]}
LISTED = 5  # functions of each profile
START_PAIRS = 2000
MEMORY_MARKS = (1_000_000, 10_000_000, 30_000_000, 100_000_000)

build = Path(sys.argv[1]).resolve()
PLAIN = {"PATH": os.environ["PATH"], "LD_LIBRARY_PATH": str(build / "tests")}
SHIM = {"LD_PRELOAD": str(build / "libwarplint.so"), "WARPLINT_LOG": "/dev/null"}


def run(words: list[object], variables: dict[str, str]) -> list[int]:
    """The numbers that the program prints."""
    output = subprocess.check_output([str(word) for word in words], env=PLAIN | variables)
    return [int(word) for word in output.split()]


def events_by_function(path: Path, event: str) -> Counter[str]:
    """Code that was inlined counts for the function that holds it."""
    words = ["callgrind_annotate", "--threshold=100", "--auto=no", "--show-percs=no"]
    words += [f"--show={event}", f"--sort={event}", str(path)]
    counts: Counter[str] = Counter()
    listing = subprocess.check_output(words, text=True, stderr=subprocess.DEVNULL)
    for count, name in re.findall(r"^ *([\d,]+) +\S+?:([^\s.'@]+)", listing, re.MULTILINE):
        counts[name] += int(count.replace(",", ""))
    return counts


def profile(
    words: list[object], variables: dict[str, str], event: str
) -> tuple[int, list[Counter[str]]]:
    """The first number that the program prints, and its threads in the order of their creation."""
    with tempfile.TemporaryDirectory() as folder:
        valgrind = ["valgrind", "-q", "--tool=callgrind", "--instr-atstart=no", "--fair-sched=yes"]
        files = ["--separate-threads=yes", f"--callgrind-out-file={folder}/out"]
        printed = run([*valgrind, *EVENTS[event], *files, *words], variables)
        paths = sorted(Path(folder).glob("out-*"))
        return printed[0], [events_by_function(path, event) for path in paths]


def print_added(
    name: str, words: list[object], count: int | None = None, event: str = "Ir"
) -> None:
    """Without `count`, the program says how many calls it made."""
    plain = sum(profile(words, {}, event)[1], Counter[str]())
    if not plain:
        sys.exit(f"{words[0]} was built without valgrind's headers: remove it and try again")
    printed, threads = profile(words, SHIM, event)
    count = count or printed
    helper = threads.pop(1)  # cuInit starts it, before the program makes any thread
    host = sum(threads, Counter[str]())
    host.subtract(plain)
    print(f"  {name:42}{host.total() / count:8.0f}{helper.total() / count:8.0f}")
    for whose, added in (("host", host), ("helper", helper)):
        most = (f"{function} {n / count:.0f}" for function, n in added.most_common(LISTED))
        print(f"      {whose}: {', '.join(most)}", flush=True)


def begin_table(title: str) -> bool:
    print(title)
    has_valgrind = bool(shutil.which("valgrind"))
    print(f"  {'':42}{'host':>8}{'helper':>8}" if has_valgrind else "  skipped: it needs valgrind")
    return has_valgrind


def instructions() -> None:
    if begin_table("Instructions added to a warm launch (aim: at most 170, and 400 in all)"):
        for name, load in LOADS.items():
            print_added(name, [build / "tests/bench-launches", *load], load[0] * load[3])


def calls() -> None:
    program = build / "tests/bench-calls"
    if begin_table("Instructions added to other calls, the fake's answers to the shim among them"):
        for name in subprocess.check_output([program], env=PLAIN, text=True).splitlines():
            print_added(name, [program, name])


def misses() -> None:
    launches = 500_000
    if begin_table("Reads that miss a core's own caches, added to 1,000 launches (simulated)"):
        for kernels in (500, 10_000):
            words = [build / "tests/bench-launches", 1, kernels, 1, launches, "random"]
            print_added(f"{kernels:,} kernels at random", words, launches // 1000, "DLmr")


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


def print_growth(marks: tuple[int, ...], variables: dict[str, str]) -> None:
    words = [build / "tests/bench-churn", *marks]
    fresh = {"FAKE_FRESH_HANDLES": "1"}
    plain = run(words, fresh)
    with tempfile.TemporaryDirectory() as folder:
        shim = run(words, fresh | SHIM | variables | {"WARPLINT_DIR": folder})
        report = json.loads(next(Path(folder).glob("*.json")).read_text())
    added = [(total - without) / 1024 for without, total in zip(plain, shim, strict=True)]
    print(f"  {'launches':>12}{'resident':>14}{'heap in use':>14}{'free heap':>14}")
    for row, mark in enumerate(marks):
        print(f"  {mark:12,}" + "".join(f"{mib:10.1f} MiB" for mib in added[3 * row : 3 * row + 3]))
    gaps = ", ".join(f"{gap['gap']} {gap['count']:,}" for gap in report["gaps"])
    print(f"  not checked: {gaps or 'nothing'}")


def memory() -> None:
    print("Private memory added, with threads, streams, modules, graphs and shapes changing")
    print_growth(MEMORY_MARKS, {})
    print("The same, with WARPLINT_TRACE_FAULTS=1")
    print_growth(MEMORY_MARKS[:2], {"WARPLINT_TRACE_FAULTS": "1"})


def start_loop(
    python: Path, case: str, seconds: int, more: dict[str, str]
) -> subprocess.Popen[str]:
    words = [str(python), "tests/hosts/starved.py", case, str(seconds)]
    return subprocess.Popen(words, env=PLAIN | more, stdout=subprocess.PIPE, text=True)


def figures_of(loop: subprocess.Popen[str]) -> list[int]:
    output = loop.communicate()[0]
    if loop.returncode or not output.startswith("done"):
        sys.exit(f"{loop.args!r} ended with status {loop.returncode}")
    return [int(word) for word in output.split()[1:]]


def stacks() -> None:
    python, rounds = Path(sys.executable), 15
    sides = {"with stacks": SHIM, "without": SHIM | {"WARPLINT_STACKS": "0"}}
    print("Pauses added to a launch-bound loop of Python (aim: under 1%)")
    words: list[object] = [python, "tests/bench/launch_loop.py"]
    runs = [[run(words, side)[0] / 1e6 for side in ({}, *sides.values())] for _ in range(rounds)]
    for column, name in enumerate(sides, 1):
        added = [row[column] - row[0] for row in runs]
        error = 2.14 * statistics.stdev(added) / math.sqrt(rounds)
        print(f"  {name}: {statistics.mean(added):.2%} (95%: within {error:.2%})")
    print("The helper's share of a core in the first 30 s of a starved loop")
    for name, side in sides.items():
        print(f"  {name}: {figures_of(start_loop(python, 'code', 30, side))[2] / 30e6:.2%}")


def soak() -> None:
    print("20 minutes of threads, generators, asyncio and forks, on each Python side by side")
    pythons = sorted(Path(".deps").glob("python-3.1*/bin/python")) or sys.exit(
        "run `make test` first"
    )
    loops = [start_loop(python, "churn", 20 * 60, SHIM) for python in pythons]
    for python, loop in zip(pythons, loops, strict=True):
        steps, kib, _ = figures_of(loop)
        print(f"  {python.parts[1]}: unharmed after {steps:,} steps, in {kib / 1024:.0f} MiB")


USUAL = (instructions, calls, misses, waits, shapes, start, memory, stacks)
PARTS = {part.__name__: part for part in (*USUAL, soak)}

if __name__ == "__main__":
    if unknown := set(sys.argv[2:]) - set(PARTS):
        sys.exit(f"no part named {min(unknown)}; there are {', '.join(PARTS)}")
    print(f"Load average {os.getloadavg()[0]:.1f} on {os.cpu_count()} processors")
    for chosen in sys.argv[2:] or [part.__name__ for part in USUAL]:
        PARTS[chosen]()
        sys.stdout.flush()
