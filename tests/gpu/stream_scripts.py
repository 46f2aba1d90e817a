"""Random stream scripts, and a reader for the player's traces. See docs/kernels.md."""

import argparse
import random
from collections.abc import Iterator
from dataclasses import dataclass

KERNELS = ["kernel"] * 12 + ["sleep", "sync", "devsync"]
CALLS = {
    "kernels": KERNELS,
    "events": [*KERNELS, "record", "record", "stamp", "stamp", "wait", "wait", "evsync", "evquery"],
    "memory": [*KERNELS, "copy", "copy", "copyout", "copyout", "copydev", "memset", "graph"],
    "defaults": [*KERNELS, "record", "wait", "copy", "copyout", "query", "destroy"],
}


def random_script(seed: int, family: str, streams: int, length: int, pause_us: int = 0) -> str:
    """About `length` calls of one family, each followed by a pause if one is given.

    Only the family "defaults" has blocking streams, priorities and the two default streams.
    """
    rng = random.Random(seed)
    defaults = family == "defaults"

    def create(stream: int) -> str:
        if defaults:
            return f"create {stream} {rng.choice((0, 1, 1))} {rng.choice((0, 0, -1))}"
        return f"create {stream} 1 0"

    def draw() -> list[str]:
        call = rng.choice(CALLS[family])
        stream = rng.randint(-1 if defaults else 1, streams)
        if call in ("kernel", "graph"):
            return [f"{call} {stream} {rng.choice((20, 300, 1500))}"] * rng.choice((1, 1, 2, 3))
        if call in ("record", "stamp", "wait"):
            return [f"{call} {stream} {rng.randint(1, 4)}"]
        if call in ("evsync", "evquery"):
            return [f"{call} {rng.randint(1, 4)}"]
        if call == "destroy":
            return [f"destroy {stream}", create(stream)] if stream > 0 else []
        if call == "sleep":
            return [f"sleep {rng.choice((200, 3000))}"]
        return [call if call == "devsync" else f"{call} {stream}"]

    lines = ["kernel 0 0", "devsync", *map(create, range(1, streams + 1))]
    calls: list[str] = []
    while len(calls) < length:
        calls += draw()
    for call in calls:
        lines += [call, f"sleep {pause_us}"] if pause_us else [call]
    return "\n".join(lines) + "\n"


@dataclass
class Line:
    """A call of a trace, with what was recorded."""

    words: list[str]
    recorded: dict[str, int]


@dataclass
class Trace:
    lines: list[Line]
    wall_us: int

    def channels(self) -> list[int]:
        return [line.recorded["channel"] for line in self.lines if "channel" in line.recorded]


def read_traces(output: str) -> Iterator[Trace]:
    """Splits the player's output into a trace for each script."""
    lines: list[Line] = []
    for text in output.splitlines():
        if text.startswith("# wall_us="):
            yield Trace(lines, int(text.partition("=")[2]))
            lines = []
        elif text and not text.startswith("#"):
            call, _, rest = text.partition("|")
            fields = (field.split("=") for field in rest.split())
            lines.append(Line(call.split(), {name: int(value) for name, value in fields}))


def main() -> None:
    parser = argparse.ArgumentParser(description="Prints a random stream script.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--family", choices=CALLS, default="kernels")
    parser.add_argument("--streams", type=int, default=16)
    parser.add_argument("--length", type=int, default=100)
    parser.add_argument("--pause-us", type=int, default=0)
    args = parser.parse_args()
    print(random_script(args.seed, args.family, args.streams, args.length, args.pause_us), end="")


if __name__ == "__main__":
    main()
