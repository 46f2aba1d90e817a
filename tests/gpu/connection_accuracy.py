"""Measures the connection model against the driver.

`record` plays fresh random scripts and needs a GPU; `score` reads the recordings and does not.
`watch` times scripts with and without an observer's events, and needs a GPU.

Step by step, each operation's connection is predicted from what really happened before it. The
assignments are those operations whose stream had no connection to keep. A replay predicts all of them
from the script alone, which is harder, since one misjudged race renumbers much of what follows. The
model was fitted to the traces in tests/data/traces that are not named fresh-*.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterable
from ctypes import CDLL
from pathlib import Path

from connection_model import Follower, build, replay
from stream_scripts import CALLS, Trace, random_script, read_traces

DEFAULT_COUNT = 8
STREAMS = {DEFAULT_COUNT: 16, 32: 48, 4: 10, 5: 10}  # connections: streams that contend for them
PAUSES_US = {"tight": 0, "paced": 60}
KINDS = [(family, pace) for pace in PAUSES_US for family in CALLS]


def play(player: Path, flags: list[str], scripts: list[Path], count: int) -> str:
    env = {name: value for name, value in os.environ.items() if "CONNECTIONS" not in name}
    if count != DEFAULT_COUNT:  # Setting it to 8 would change the number of copy channels.
        env["CUDA_DEVICE_MAX_CONNECTIONS"] = str(count)
    return subprocess.check_output([player.resolve(), *flags, *scripts], env=env, text=True)


def write_scripts(folder: Path, seed: int, count: int, length: int) -> list[Path]:
    paths = [folder / f"{family}-{pace}.{count}.script" for family, pace in KINDS]
    for i, (family, pace) in enumerate(KINDS):
        own_seed = (seed * 100 + count) * 100 + i
        paths[i].write_text(
            random_script(own_seed, family, STREAMS[count], length, PAUSES_US[pace])
        )
    return paths


def record(args: argparse.Namespace) -> None:
    args.folder.mkdir(parents=True, exist_ok=True)
    for count in STREAMS:
        scripts = write_scripts(args.folder, args.seed, count, args.length)
        runs = {"first": ["--trace"]}
        if count == DEFAULT_COUNT:
            runs |= {"again": ["--trace"], "watched": ["--trace", "--watch"]}
        for name, flags in runs.items():
            (args.folder / f"{name}.{count}.txt").write_text(
                play(args.player, flags, scripts, count)
            )


def agree(a: list[int], b: list[int]) -> list[bool]:
    return [x == y for x, y in zip(a, b, strict=True)]


def share(hits: list[bool]) -> str:
    return f"{100 * statistics.mean(hits):.1f}% of {len(hits):,}" if hits else ""


def compare(model: CDLL, trace: Trace, count: int) -> dict[str, list[bool]]:
    followed = list(Follower(model, count).follow(trace))
    timed, total_us = replay(model, trace, count, timed=True)
    return {
        "rule, operations": [right for _, right in followed],
        "rule, assignments": [right for needed, right in followed if needed],
        "replay, host_us": agree(timed, trace.channels()),
        "replay, bare": agree(replay(model, trace, count, timed=False)[0], trace.channels()),
        "total within 5%": [abs(total_us / trace.wall_us - 1) <= 0.05],
    }


def print_table(rows: dict[str, dict[str, list[bool]]]) -> None:
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))

    def print_row(cells: Iterable[str]) -> None:
        print("|", " | ".join(cells), "|")

    print_row(["scripts", *columns])
    print_row("---" for _ in range(len(columns) + 1))
    for name, row in sorted(rows.items()):
        print_row([name, *(share(row[column]) for column in columns)])


def score(args: argparse.Namespace) -> None:
    rows: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))

    def read(run: str, count: int) -> list[Trace]:
        path = args.folder / f"{run}.{count}.txt"
        return list(read_traces(path.read_text())) if path.exists() else []

    with tempfile.TemporaryDirectory() as scratch:
        model = build(Path(scratch))
    for count in STREAMS:
        for kind, trace in zip(KINDS, read("first", count), strict=False):
            for column, hits in compare(model, trace, count).items():
                for row in ("all", f"count {count}", f"family {kind[0]}", kind[1]):
                    rows[row][column] += hits
    for run in ("again", "watched"):
        for first, trace in zip(
            read("first", DEFAULT_COUNT), read(run, DEFAULT_COUNT), strict=False
        ):
            row_cells = rows[f"count {DEFAULT_COUNT}, {run}"]
            for column, hits in compare(model, trace, DEFAULT_COUNT).items():
                row_cells[column] += hits
            row_cells["same as first run"] += agree(first.channels(), trace.channels())
    print_table(rows)


def watch(args: argparse.Namespace) -> None:
    for flags in ([], ["--watch"]):
        output = play(args.player, flags, args.scripts * args.repeats, DEFAULT_COUNT)
        walls = [trace.wall_us for trace in read_traces(output)]
        for i, script in enumerate(args.scripts):
            print(script.name, *flags, "wall_us", sorted(walls[i :: len(args.scripts)]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    recorder, scorer, watcher = (commands.add_parser(c) for c in ("record", "score", "watch"))
    for command, function in ((recorder, record), (scorer, score), (watcher, watch)):
        command.set_defaults(run=function)
    for command in (recorder, watcher):
        command.add_argument("--player", type=Path, required=True)
    for command in (recorder, scorer):
        command.add_argument("folder", type=Path)
    recorder.add_argument("--seed", type=int, required=True)
    recorder.add_argument("--length", type=int, default=300, help="calls a script")
    watcher.add_argument("--repeats", type=int, default=3)
    watcher.add_argument("scripts", type=Path, nargs="+")
    args = parser.parse_args()
    args.run(args)


if __name__ == "__main__":
    main()
