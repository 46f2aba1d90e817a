"""How much slower whole loops and the stock workloads run under the shim, by their own clocks."""

import argparse
import fnmatch
import importlib.util
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import loops
import workloads
from runs import Runner

LOOPS = {"loops": "sync_each_op harmless_sync", "waste": "handle graph pool queue managed"}
FAILURES = ("kernel-fault", "broken-capture", "gpu-hang")
PYTHON_LOOPS = ("step_upload.py", "starved_loader.py", "fp32_matmul.py")
FORMS = ("faulty", "fixed")
AIM = 0.01
# Each stock workload is made this much longer, so that the half which is timed takes over a second.
LENGTHS = {"resnet": 3, "gpt2": 2, "compiled": 10, "jax": 100, "cupy": 25}
# Student's t at 95%, by degrees of freedom.
T = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78, 5: 2.57, 6: 2.45, 7: 2.36, 8: 2.31, 9: 2.26}


def native_programs(runner):
    def timer(*command):
        return lambda ways: [runner.run(command, **way).printed("time_us")[0] for way in ways]

    commands = {
        name: (runner.program(program), name)
        for program, names in LOOPS.items()
        for name in names.split()
    } | {name: (runner.program(f"rules/{name}"),) for name in FAILURES}
    return {
        f"native/{name} {form}": timer(*command, form)
        for name, command in commands.items()
        for form in FORMS
    }


def python_programs(runner):
    def loop(name, form):
        command = [sys.executable, loops.__file__, name.removesuffix(".py"), form, "--wait"]
        return lambda ways: [
            line.split()[1] for line, _ in runner.in_turn([(command, way) for way in ways])
        ]

    def stock(name, length):
        command = workloads.command_for(name)
        how = {"GPU_LOCK": str(runner.build / "gpu.lock"), "FIX": "", "LENGTH": str(length)}

        def times_of(ways):
            """They warm up side by side, and then take turns by the lock."""
            with ThreadPoolExecutor(len(ways)) as pool:
                runs = pool.map(lambda way: runner.run(command, **way, **how), ways)
                return [run.printed("step_us")[0] for run in runs]

        return times_of

    short = {f"python/{name} {form}": loop(name, form) for name in PYTHON_LOOPS for form in FORMS}
    steady = {f"stock/{name}": stock(name, LENGTHS.get(name, 1)) for name in workloads.STOCK}
    return short | steady | {f"early/{name}": stock(name, 1) for name in LENGTHS}


def compare(name, times_of, pairs, **variables):
    """Returns whether the slowdown misses the aim, and is more than its interval."""
    # The sides take turns to go first.
    sides = [shim for pair in range(pairs) for shim in (pair % 2 == 0, pair % 2 == 1)]
    results = times_of([{"shim": shim, **variables} for shim in sides])
    times = list(zip(sides, map(int, results), strict=True))
    ours, plain = ([us for shim, us in times if shim == side] for side in (True, False))
    ratios = [a / b - 1 for a, b in zip(ours, plain, strict=True)]
    error = T.get(pairs - 1, 2.1) * statistics.stdev(ratios) / pairs**0.5
    base = statistics.mean(plain) / 1000
    print(f"{name:36}{base:8.1f} ms {statistics.mean(ratios):+8.1%} +- {error:.1%}", flush=True)
    return statistics.mean(ratios) > max(AIM, error)


def measure(name, *how):
    """A miss is measured again without samples and polls, to show their part in it."""
    if compare(name, *how):
        compare("  with WARPLINT_TIMING=0", *how, WARPLINT_TIMING="0")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--pairs", type=int, default=4)
    parser.add_argument("patterns", nargs="*", default=["*"], help="globs of the rows' names")
    arguments = parser.parse_args()
    runner = Runner(arguments.build.resolve())
    programs = native_programs(runner)
    if importlib.util.find_spec("torch"):
        programs |= python_programs(runner)
    else:
        print("skipped: the programs that need PyTorch")
    for name, times_of in programs.items():
        if any(fnmatch.fnmatch(name, glob) for glob in arguments.patterns):
            measure(name, times_of, arguments.pairs)


if __name__ == "__main__":
    main()
