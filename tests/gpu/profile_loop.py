"""Where the shim adds CPU time to a row of bench_programs.py: by thread, library and function."""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import loops
from intervals import mean_and_error
from runs import Runner
from timed_programs import FORMS, Program, all_programs, by_way, print_slowdown, to_and_fro

WAYS = {"plain": {"shim": False}, "warplint": {}, "WARPLINT_TIMING=0": {"WARPLINT_TIMING": "0"}}
# Few virtual machines have the hardware's counters. The clock is that of the loops' spans.
RECORD = ["perf", "record", "-q", "-B", "-N", "--no-bpf-event", "-e", "cpu-clock", "-F", "5000"]
RECORD += ["-k", "CLOCK_MONOTONIC"]
# The processes of a Python program are all in memory at once.
PYTHON_ROUNDS, NATIVE_ROUNDS = 8, 20
LISTED = 12


def milliseconds_by_place(path: Path, line: str) -> Counter:
    """A place is a thread, with or without a library and a function. `line` has the loop's span."""
    *_, began, _, ended = line.split()
    words = ["perf", "report", "-q", "--stdio", "-i", path, f"--time={began},{ended}"]
    words += ["--fields=period,comm,dso,sym", "--sort=comm,dso,sym", "--field-separator=\t"]
    spent: Counter = Counter()
    for row in filter(None, subprocess.check_output(words, text=True).splitlines()):
        ns, thread, library, function = (field.strip() for field in row.split("\t"))
        for place in ((thread,), (thread, library), (thread, library, function[4:])):
            spent[place] += int(ns) / 1e6
    return spent


def can_record() -> bool:
    trial = [*RECORD, "-o", os.devnull, "true"]
    return bool(shutil.which("perf")) and subprocess.run(trial, check=False).returncode == 0


def record(runner: Runner, program: Program, order: list[str]) -> tuple[list[str], list[Counter]]:
    """Each run's line of time, and its profile, which is empty if perf cannot record."""
    if not can_record():
        print("skipped: the profile, which needs perf and the right to use it")
        return program.play(runner, [([], WAYS[way]) for way in order]), [Counter()] * len(order)
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor() as pool:
        paths = [Path(folder, str(number)) for number in range(len(order))]
        commands = ([*RECORD, "-o", path, "--"] for path in paths)
        lines = program.play(runner, zip(commands, map(WAYS.get, order), strict=True))
        return lines, list(pool.map(milliseconds_by_place, paths, lines))


def print_added(ours: list[Counter], plain: list[Counter]) -> None:
    added = {
        place: mean_and_error([a[place] - b[place] for a, b in zip(ours, plain, strict=True)])
        for place in set().union(*ours, *plain)
    }
    print(f"{'plain, ms':>13}{'added, ms':>12}")
    for depth in (1, 2, 3):
        places = sorted((p for p in added if len(p) == depth), key=added.__getitem__, reverse=True)
        for place in places[:LISTED]:
            base = statistics.mean(run[place] for run in plain)
            ms, error = added[place]
            print(f"{base:13.2f} {ms:+8.2f} +- {error:5.2f}  {', '.join(place)[:110]}")
        print(flush=True)


def print_profile(runner: Runner, program: Program, rounds: int | None = None) -> None:
    """The way without timing has no samples and no polls, and so shows their part."""
    order = to_and_fro(WAYS, rounds or (PYTHON_ROUNDS if program.is_python else NATIVE_ROUNDS))
    lines, profiles = (by_way(order, results) for results in record(runner, program, order))
    for way in list(WAYS)[1:]:
        print_slowdown(f"  with {way}", lines[way], lines["plain"])
        if any(profiles[way]):
            print_added(profiles[way], profiles["plain"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--rounds", type=int, help="the number of runs of each kind")
    parser.add_argument("loop", help="a row, such as native/graph, or a function of loops.py")
    parser.add_argument("form", nargs="?", choices=FORMS)
    arguments = parser.parse_args()
    if arguments.rounds is not None and arguments.rounds < 2:
        parser.error("an interval needs at least 2 rounds")
    runner = Runner(arguments.build.resolve())
    words = list(filter(None, (arguments.loop, arguments.form)))
    name, programs = " ".join(words), all_programs(runner)
    if arguments.form and hasattr(loops, arguments.loop):
        programs[name] = Program([sys.executable, loops.__file__, *words])
    if name not in programs:
        parser.error(f"there is no row {name!r}; there are {', '.join(programs)}")
    print_profile(runner, programs[name], arguments.rounds)


if __name__ == "__main__":
    main()
