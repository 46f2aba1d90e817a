"""What the shim costs PyTorch: the time of three tight loops, and a training job's memory.

A process is faster or slower than its twin by more than the shim adds. So there are many of each
kind, they take turns on one core, and the interval is over processes. A process saves up its
allowance while it waits, so "warplint" is a bound. "no probes" is the fixed cost of the calls, to
which bench_probes.py adds what the probes cost a steady loop.
"""

import argparse
import contextlib
import importlib.util
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from intervals import difference
from runs import Runner
from workloads import command_for

LOOPS = ("launch-bound", "GPT-2 decode graph", "tiny graph")
MAIN_WAYS = ("plain", "warplint", "no probes")
OTHER_WAYS = ("torch.profiler", "py-spy", "CUPTI", "traced faults", "blocking launches")


def tiny_model(torch):
    """33 kernels of a microsecond or two."""
    layers = [torch.nn.Linear(256, 256).cuda() for _ in range(8)]
    state = torch.randn(1, 256, device="cuda")

    def step():
        x = state
        for layer in layers:
            x = x + torch.tanh(layer(x)) * 0.1
        return x.argmax()

    return step


def decoder(torch, width=768, heads=12):
    """One token of a model of GPT-2's smallest size, with 256 in its cache. Layers share weights."""
    nn, half = torch.nn, {"device": "cuda", "dtype": torch.half}
    sizes = (
        (width, 3 * width),
        (width, width),
        (width, 4 * width),
        (4 * width, width),
        (width, 50257),
    )
    attend, mix, widen, narrow, to_words = (nn.Linear(*size, **half) for size in sizes)
    norm, state = nn.LayerNorm(width, **half), torch.randn(1, width, **half)
    keys, values = torch.randn(2, heads, 256, width // heads, **half)

    def step():
        x = state
        for _ in range(12):
            query, keys[:, -1:], values[:, -1:] = attend(norm(x)).view(3, heads, 1, -1)
            x = x + mix(((query @ keys.mT).softmax(-1) @ values).view(1, width))
            x = x + narrow(nn.functional.gelu(widen(norm(x))))
        return to_words(norm(x)).argmax()

    return step


def eager_loop(torch, step, steps):
    def loop():
        for _ in range(steps):
            step()
        torch.cuda.synchronize()

    return loop


def graph_loop(torch, step, steps):
    """As in decoding, each replay's result is read back before the next."""
    step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        token = step()

    def loop():
        for _ in range(steps):
            graph.replay()
            token.item()

    return loop


def serve(way):
    """Runs each loop once for each line of input, and prints how long they took."""
    import torch

    torch.set_grad_enabled(False)
    tiny, large = tiny_model(torch), decoder(torch)
    loops = [eager_loop(torch, tiny, 20), graph_loop(torch, large, 10), graph_loop(torch, tiny, 60)]
    for loop in loops * 10:
        loop()
    profiler = torch.profiler.profile() if way == "torch.profiler" else contextlib.nullcontext()
    with profiler:
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        print("ready", flush=True)
        for _ in sys.stdin:
            times = []
            for loop in loops:
                start = time.perf_counter()
                loop()
                times.append(time.perf_counter() - start)
            print(*times, flush=True)
        os._exit(0)  # before the profiler spends minutes on its trace


def start(way, runner, folder):
    env = {**os.environ, "PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1", "PYTHONWARNINGS": "ignore"}
    if way == "blocking launches":
        env["CUDA_LAUNCH_BLOCKING"] = "1"
    if way == "traced faults":
        env["WARPLINT_TRACE_FAULTS"] = "1"
    if way == "no probes":
        env["WARPLINT_TIMING"] = "0"
    if way in ("warplint", "no probes", "traced faults"):
        env |= {"LD_PRELOAD": runner.shim, "WARPLINT_DIR": folder, "WARPLINT_LOG": os.devnull}
    if way == "CUPTI":
        env |= {
            "CUDA_INJECTION64_PATH": runner.program("liboracle.so"),
            "ORACLE_FILE": f"{folder}/oracle",
        }
    spy = ["py-spy", "record", "-o", f"{folder}/spy", "--"] if way == "py-spy" else []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    return subprocess.Popen([*spy, sys.executable, __file__, "--serve", way], env=env, **pipes)


def take_turns(servers, rounds):
    """For each server and loop, the mean time, less the slowest tenth of the turns."""
    turns = {server: [] for server in servers}
    for server in servers:
        # py-spy prints a greeting first.
        assert "ready\n" in iter(server.stdout.readline, ""), "a process did not start"
    for _ in range(rounds):
        for server in random.sample(servers, len(servers)):
            print(file=server.stdin, flush=True)
            turns[server].append([float(word) for word in server.stdout.readline().split()])
    for server in servers:
        server.communicate()
    return {
        server: [
            statistics.mean(sorted(times)[: rounds * 9 // 10]) for times in zip(*rows, strict=True)
        ]
        for server, rows in turns.items()
    }


def bench_loops(runner, processes, rounds):
    counts = dict.fromkeys(MAIN_WAYS, processes) | dict.fromkeys(OTHER_WAYS, 3)
    if not shutil.which("py-spy"):
        print("skipped: py-spy, which is not installed")
        del counts["py-spy"]
    with tempfile.TemporaryDirectory() as folder:
        servers = {way: [start(way, runner, folder) for _ in range(n)] for way, n in counts.items()}
        means = take_turns([server for kind in servers.values() for server in kind], rounds)
    for index, loop in enumerate(LOOPS):
        times = {way: [means[server][index] for server in kind] for way, kind in servers.items()}
        base = statistics.mean(times["plain"])
        for way in list(counts)[1:]:
            added, error = difference(times[way], times["plain"])
            slower = f"{added / base:+.2%} +- {error / base:.2%}"
            print(f"{loop:20}{base * 1000:6.2f} ms  {way:19}{slower}", flush=True)


def bench_memory(runner, repeats=4):
    ways = [{"shim": False}, {"WARPLINT_COUNTERS": "0"}, {}] * repeats
    with ThreadPoolExecutor(len(ways)) as pool:
        runs = list(pool.map(lambda how: runner.run(command_for("resnet"), **how), ways))
    for kind in ("RssAnon", "RssFile"):
        mib = [int(run.printed(kind + ":")[0]) / 1024 for run in runs]
        plain, without_nvml, whole = (mib[way::3] for way in range(3))
        for whose, sides in (("in all", (whole, plain)), ("NVML's", (whole, without_nvml))):
            added, error = difference(*sides)
            print(f"ResNet-50 training, {kind}, {whose}: {added:+.1f} +- {error:.1f} MiB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--processes", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--only", choices=("loops", "memory"))
    parser.add_argument("--serve", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        serve(arguments.serve)
    if not all(importlib.util.find_spec(name) for name in ("torch", "torchvision")):
        print("skipped: the figures that need PyTorch and torchvision")
        return
    runner = Runner(arguments.build.resolve())
    if arguments.only != "memory":
        bench_loops(runner, arguments.processes, arguments.rounds)
    if arguments.only != "loops":
        bench_memory(runner)


if __name__ == "__main__":
    main()
