"""What the probes cost a loop after its first ten seconds, beside what the report states.

Two processes differ by more than 0.2%, so one process runs short turns with the probes on and off.
The fixed cost of each call is in both, and bench.cu and bench_calls.cu measure it. The last column
is the share of a core that the shim's own thread takes afterwards, with the probes on.
"""

import argparse
import ctypes
import fcntl
import gc
import json
import random
import statistics
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import bench_frameworks
import busy
import loops
from intervals import mean_and_error
from runs import Runner, Skipped
from workloads import lock_gpu

TURN_SECONDS = 0.05


def with_torch(make):
    def start():
        torch = busy.start_torch()
        return make(torch), torch.cuda.synchronize

    return start


def launch_bound(torch):
    torch.set_grad_enabled(False)
    return bench_frameworks.tiny_model(torch)


def decode(torch):
    torch.set_grad_enabled(False)
    step = bench_frameworks.decoder(torch)
    return lambda: step().item()


def decode_graph(torch):
    torch.set_grad_enabled(False)
    return bench_frameworks.graph_loop(torch, bench_frameworks.decoder(torch), 1)


def starved(torch):
    model, _ = loops.perceptron(torch, 4096, 4096, 4096)
    batch = torch.randn(4096, 4096, device="cuda")
    train = busy.training(torch, model, lambda m: m(batch).square().mean())
    return lambda: (loops.compute(0.005), train())


def on_fake_driver(kernel_us, host_seconds):
    def start():
        sys.path.append(str(Path(__file__).parents[1] / "python"))
        import framework

        def step():
            loops.compute(host_seconds)
            for number in range(50):
                framework.launch(f"layer{number}", kernel_us)
            framework.item()

        return step, framework.synchronize

    return start


REAL = (busy.gpt2, busy.resnet, launch_bound, decode, decode_graph, starved)
LOOPS = {make.__name__: with_torch(make) for make in REAL} | {
    "fake/busy": on_fake_driver(200, 0),
    "fake/launch_bound": on_fake_driver(1, 0),
    "fake/starved": on_fake_driver(100, 0.005),
}


def warm_up(step, finish, seconds):
    """Returns how many steps fill a turn."""
    step()
    finish()
    steps, began = 0, time.perf_counter()
    while time.perf_counter() < began + seconds:
        step()
        steps += 1
    finish()
    return max(1, round(steps * TURN_SECONDS / (time.perf_counter() - began)))


def helper_seconds():
    tasks = Path("/proc/self/task").iterdir()
    ours = (task for task in tasks if (task / "comm").read_text().startswith("warplint"))
    # This is how pthread_getcpuclockid makes a thread's clock.
    return sum(time.clock_gettime(~int(task.name) << 3 | 6) for task in ours)


def helper_share(step, finish, seconds):
    used, began = helper_seconds(), time.perf_counter()
    warm_up(step, finish, seconds)
    return (helper_seconds() - used) / (time.perf_counter() - began)


def time_turns(turn, pairs):
    """The seconds of each turn with the probes off, and with them on. All ranks draw one order."""
    shim, chance, turns = ctypes.CDLL(None), random.Random(0), ([], [])
    for _ in range(pairs):
        for on in chance.sample((False, True), 2):
            shim.warplint_switch_probes(on)
            began = time.perf_counter()
            turn()
            turns[on].append(time.perf_counter() - began)
    shim.warplint_switch_probes(True)
    return turns


def slowdown(off, on):
    """With its error, as shares."""
    added, error = mean_and_error([a - b for a, b in zip(on, off, strict=True)])
    return added / statistics.mean(off), error / statistics.mean(off)


def measure(name, warm_seconds, seconds):
    shim = ctypes.CDLL(None)
    shim.warplint_probes_ns.restype = ctypes.c_uint64
    lock_gpu(fcntl.LOCK_SH)
    step, finish = LOOPS[name]()
    # One full collection in either side would outweigh the probes.
    gc.collect()
    gc.freeze()
    lock_gpu(fcntl.LOCK_EX)
    steps = warm_up(step, finish, warm_seconds)
    stated_ns = shim.warplint_probes_ns()

    def turn():
        for _ in range(steps):
            step()
        finish()

    turns = time_turns(turn, max(2, round(seconds / 2 / TURN_SECONDS)))
    stated = (shim.warplint_probes_ns() - stated_ns) / 1e9 / sum(turns[True])
    helper = helper_share(step, finish, seconds / 2)
    print("figures", json.dumps([steps, stated, helper, *turns], separators=(",", ":")))


def print_row(name, runner, arguments):
    words = [f"--warm={arguments.warm}", f"--seconds={arguments.seconds}", f"--measure={name}"]
    way = {"GPU_LOCK": str(runner.build / "gpu.lock")}
    way["LD_PRELOAD"] = str(runner.build / "tests/libwarplint-switched.so")
    if arguments.fake:
        way["LD_LIBRARY_PATH"] = str(runner.build / "tests")
    try:
        run = runner.run([sys.executable, __file__, *words], **way)
    except Skipped as reason:
        print(f"{name:20}skipped: {reason}")
        return
    steps, stated, helper, off, on = json.loads(run.printed("figures")[0])
    base, slower = statistics.mean(off), "{:+.2%} +- {:.2%}".format(*slowdown(off, on))
    print(
        f"{name:20}{base / steps * 1e3:9.2f} ms{slower:>20}{stated:9.2%}{helper:9.2%}", flush=True
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--fake", action="store_true", help="run on the fake driver")
    parser.add_argument("--warm", type=float, default=10, help="seconds before the turns")
    parser.add_argument("--seconds", type=float, default=20, help="of turns, for each loop")
    parser.add_argument("--measure", help=argparse.SUPPRESS)
    parser.add_argument("loops", nargs="*", default=LOOPS, help="their names; all by default")
    arguments = parser.parse_args()
    if arguments.measure:
        measure(arguments.measure, arguments.warm, arguments.seconds)
        return
    names = [name for name in arguments.loops if name.startswith("fake/") == arguments.fake]
    runner = Runner(arguments.build.resolve())
    print(f"{'':20}{'a step':>12}{'the probes add':>20}{'stated':>9}{'helper':>9}")
    with ThreadPoolExecutor(1 if arguments.fake else len(names)) as pool:
        list(pool.map(lambda name: print_row(name, runner, arguments), names))


if __name__ == "__main__":
    main()
