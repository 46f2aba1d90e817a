"""How much slower whole loops and the stock workloads run under the shim, by their own clocks."""

import argparse
import fnmatch
from pathlib import Path

from profile_loop import print_profile
from runs import Runner
from timed_programs import all_programs, by_way, print_slowdown, to_and_fro

AIM = 0.01


def misses_aim(runner, name, program, pairs):
    """A slowdown that is less than its interval is no miss."""
    sides = to_and_fro((True, False), pairs)
    lines = by_way(sides, program.play(runner, [([], {"shim": shim}) for shim in sides]))
    slower, error = print_slowdown(name, lines[True], lines[False])
    return slower > max(AIM, error)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--pairs", type=int, default=4)
    parser.add_argument("patterns", nargs="*", default=["*"], help="globs of the rows' names")
    arguments = parser.parse_args()
    if arguments.pairs < 2:
        parser.error("an interval needs at least 2 pairs")
    runner = Runner(arguments.build.resolve())
    for name, program in all_programs(runner).items():
        is_wanted = any(fnmatch.fnmatch(name, glob) for glob in arguments.patterns)
        if is_wanted and misses_aim(runner, name, program, arguments.pairs):
            print_profile(runner, program)


if __name__ == "__main__":
    main()
