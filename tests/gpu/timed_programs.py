"""The programs whose slowdown under the shim is measured, and how their processes take turns."""

import importlib.util
import statistics
import sys
from dataclasses import dataclass, field

import loops
import workloads
from intervals import mean_and_error

LOOPS = {"loops": "sync_each_op harmless_sync", "waste": "handle graph pool queue managed"}
FAILURES = ("kernel-fault", "broken-capture", "gpu-hang")
PYTHON_LOOPS = ("step_upload.py", "starved_loader.py", "fp32_matmul.py")
FORMS = ("faulty", "fixed")
# Each stock workload is made this much longer, so that the half which is timed takes over a second.
LENGTHS = {"resnet": 3, "gpt2": 2, "compiled": 10, "jax": 100, "cupy": 25}


@dataclass
class Program:
    command: list[str]
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def is_python(self):
        return self.command[0] == sys.executable

    def play(self, runner, plays):
        """For each (words before the command, variables), the line that gives the loop's time."""
        plays = [([*before, *self.command], way | self.variables) for before, way in plays]
        if self.is_python:
            return [line for line, _ in runner.in_turn([([*c, "--wait"], way) for c, way in plays])]
        outputs = (runner.run(command, **way).stdout.splitlines() for command, way in plays)
        return [line for lines in outputs for line in lines if line.startswith("time_us")]


def native_programs(runner):
    commands = {
        name: (runner.program(program), name)
        for program, names in LOOPS.items()
        for name in names.split()
    } | {name: (runner.program(f"rules/{name}"),) for name in FAILURES}
    return {
        f"native/{name} {form}": Program([*command, form])
        for name, command in commands.items()
        for form in FORMS
    }


def python_programs():
    def loop(name, form):
        return Program([sys.executable, loops.__file__, name.removesuffix(".py"), form])

    def stock(name, length):
        return Program(workloads.command_for(name), {"FIX": "", "LENGTH": str(length)})

    short = {f"python/{name} {form}": loop(name, form) for name in PYTHON_LOOPS for form in FORMS}
    steady = {f"stock/{name}": stock(name, LENGTHS.get(name, 1)) for name in workloads.STOCK}
    return short | steady | {f"early/{name}": stock(name, 1) for name in LENGTHS}


def all_programs(runner):
    if importlib.util.find_spec("torch"):
        return native_programs(runner) | python_programs()
    print("skipped: the programs that need PyTorch")
    return native_programs(runner)


def to_and_fro(ways, rounds):
    """The ways take turns to go first."""
    return [way for turn in range(rounds) for way in list(ways)[:: -1 if turn % 2 else 1]]


def by_way(order, results):
    """Sorts the results of runs that were made in the order of `to_and_fro`."""
    runs = list(zip(order, results, strict=True))
    return {way: [result for its, result in runs if its == way] for way in order}


def print_slowdown(name, ours, plain):
    """From the lines of pairs of runs. Returns the slowdown and its error."""
    ours, plain = ([float(line.split()[1]) for line in side] for side in (ours, plain))
    slower, error = mean_and_error([a / b - 1 for a, b in zip(ours, plain, strict=True)])
    base = statistics.mean(plain) / 1000
    print(f"{name:36}{base:8.1f} ms {slower:+8.1%} +- {error:.1%}", flush=True)
    return slower, error
