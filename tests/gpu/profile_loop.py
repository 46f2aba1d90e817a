"""Where the shim adds CPU time to a loop of loops.py: by thread, library and function, with perf."""

import argparse
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import loops
from bench_frameworks import difference
from runs import Runner

WAYS = {"plain": {"shim": False}, "warplint": {}, "WARPLINT_TIMING=0": {"WARPLINT_TIMING": "0"}}
# Few virtual machines have the hardware's counters. The clock is that of time.perf_counter.
RECORD = ["perf", "record", "-q", "-N", "-e", "cpu-clock", "-F", "5000", "-k", "CLOCK_MONOTONIC"]
LISTED = 12


def milliseconds_by_place(path: Path, line: str) -> Counter:
    """A place is a thread and a library, with or without a function. `line` has the loop's span."""
    *_, began, _, ended = line.split()
    words = ["perf", "report", "-q", "--stdio", "-i", path, f"--time={began},{ended}"]
    words += ["--fields=period,comm,dso,sym", "--sort=comm,dso,sym", "--field-separator=\t"]
    spent: Counter = Counter()
    for row in filter(None, subprocess.check_output(words, text=True).splitlines()):
        ns, thread, library, function = (field.strip() for field in row.split("\t"))
        spent[thread, library] += int(ns) / 1e6
        spent[thread, library, function[4:]] += int(ns) / 1e6
    return spent


def record(runner: Runner, command: list[str], rounds: int) -> dict[str, list[Counter]]:
    order = [way for turn in range(rounds) for way in list(WAYS)[:: -1 if turn % 2 else 1]]
    profiles: dict[str, list[Counter]] = {way: [] for way in WAYS}
    with tempfile.TemporaryDirectory() as folder:
        plays = {Path(folder, str(number)): way for number, way in enumerate(order)}
        results = runner.in_turn(
            [([*RECORD, "-o", path, "--", *command], WAYS[way]) for path, way in plays.items()]
        )
        for (path, way), (line, _) in zip(plays.items(), results, strict=True):
            wall = Counter({("wall time",): int(line.split()[1]) / 1000})
            profiles[way].append(milliseconds_by_place(path, line) + wall)
    return profiles


def print_added(ours: list[Counter], plain: list[Counter]) -> None:
    added = {
        place: difference([run[place] for run in ours], [run[place] for run in plain])
        for place in set().union(*ours, *plain)
    }
    for depth in (1, 2, 3):
        places = sorted((p for p in added if len(p) == depth), key=added.__getitem__, reverse=True)
        for place in places[:LISTED]:
            base = statistics.mean(run[place] for run in plain)
            ms, error = added[place]
            print(f"{base:9.1f} {ms:+8.1f} +- {error:5.1f}  {', '.join(place)[:110]}")
        print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--rounds", type=int, default=6, help="the number of runs of each kind")
    parser.add_argument("loop", help="a function of loops.py, such as starved_loader")
    parser.add_argument("form", choices=("faulty", "fixed"))
    arguments = parser.parse_args()
    if arguments.rounds < 2:
        parser.error("an interval needs at least 2 rounds")
    if not shutil.which("perf"):
        sys.exit("perf is not on the PATH; Debian has it in linux-perf")
    command = [sys.executable, loops.__file__, arguments.loop, arguments.form, "--wait"]
    profiles = record(Runner(arguments.build.resolve()), command, arguments.rounds)
    plain = profiles.pop("plain")
    for way, ours in profiles.items():
        print(f"{way}: ms in a plain run, and ms added")
        print_added(ours, plain)


if __name__ == "__main__":
    main()
