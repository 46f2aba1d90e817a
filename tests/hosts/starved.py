"""Loops that keep the fake driver's GPU idle, each for another reason. It needs only Python.

Usage: starved.py CASE [SECONDS]. A line that a test names is marked with its case.
It prints its steps, its largest memory in KiB, and the microseconds that its other threads used.
"""

import asyncio
import ctypes
import gc
import hashlib
import json
import os
import platform
import queue
import resource
import struct
import sys
import threading
import time
import warnings

from imitation import gpu, installed

libc = ctypes.CDLL(None)
SECONDS = float(sys.argv[2]) if len(sys.argv) > 2 else 0.6
taken = 0


def steps():
    global taken
    end = time.monotonic() + SECONDS
    while taken < 12 or time.monotonic() < end:
        gpu.launch(micros=500)
        yield taken
        taken += 1


def name_thread(name):
    libc.prctl(15, name)


class Batches:
    def décodé(self):
        gpu.compute(0.015)  # code


def augment():
    gpu.compute(0.005)


def code():
    for _ in steps():
        Batches().décodé()
        augment()


def collection():
    heap = [[number] for number in range(200_000)]
    for _ in steps():
        gc.collect()  # collection
    return heap


def request():
    gc.disable()
    collection()


def tokenise():
    while True:
        sum(len(str(number)) for number in range(1000))  # gil


def gil():
    threading.Thread(target=tokenise, daemon=True).start()
    for _ in steps():
        for _ in range(3):
            time.sleep(0.0001)


def prepare():
    time.sleep(0.001)  # lets a thread on the same core get from start() to join()
    gpu.compute(0.02)  # join


def join():
    for _ in steps():
        worker = threading.Thread(target=prepare)
        worker.start()
        worker.join()


def drain(pipe):
    while os.read(pipe, 1 << 16):
        time.sleep(0.005)


def pipe():
    source, sink = os.pipe()
    threading.Thread(target=drain, args=(source,), daemon=True).start()
    for _ in steps():
        os.write(sink, bytes(1 << 18))  # pipe


def dump():
    history = [{"step": [number] * 5} for number in range(3000)]
    for _ in steps():
        with open(os.devnull, "w") as log:
            json.dump(history, log, indent=1)  # dump


def crowd():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    parent = os.getpid()
    for _ in range(3):
        if not os.fork():
            while os.getppid() == parent:
                pass
            os._exit(0)
    for _ in steps():
        end = time.thread_time() + 0.005
        while time.thread_time() < end:  # crowd
            pass


def pool():
    """Like OpenMP's, these threads compute without the GIL, and are more than their cores."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    block = bytes(4 << 20)

    def work():
        while True:
            hashlib.sha256(block)

    for _ in range(2):
        threading.Thread(target=work, daemon=True).start()
    for _ in steps():
        hashlib.sha256(block)  # pool


def server():
    """It sleeps in three ways, and works a little for each request."""
    for count in steps():
        gpu.compute(0.002)
        if count % 3 == 0:
            time.sleep(0.03)
        elif count % 3 == 1:
            asyncio.run(asyncio.sleep(0.03))
        else:
            requests = queue.Queue()
            threading.Timer(0.03, requests.put, [count]).start()
            requests.get()


loader = installed("torch/utils/data/dataloader.py", "def _get_data(read):\n    return read()")


def serve_batches(asked, sink, work):
    name_thread(b"pt_data_worker")
    while os.read(asked, 1):
        work(0.02)
        os.write(sink, b".")
    os._exit(0)


def load(work, batches_a_worker):
    for count in steps():
        if count % batches_a_worker == 0:
            if count:
                os.close(ask)  # noqa: F821
                os.wait()
            (asked, ask), (source, sink) = os.pipe(), os.pipe()
            if not os.fork():
                os.close(ask)
                serve_batches(asked, sink, work)
        os.write(ask, b".")
        loader._get_data(lambda source=source: os.read(source, 1))  # loader


def workers():
    load(gpu.compute, 10**6)


def storage():
    load(time.sleep, 10**6)


def restarts():
    load(gpu.compute, 1)


def backward():
    autograd = installed("torch/autograd/graph.py", "def _engine_run_backward(run):\n    run()")
    sites = ctypes.CDLL("libsites.so")
    for _ in steps():
        autograd._engine_run_backward(sites.backward)  # backward


def trainer():
    source = "def train(*a):\n    _inner(*a)\ndef _inner(*a):\n    _inner_training_loop(*a)\n"
    source += "def _inner_training_loop(gpu, sites, steps):\n    for _ in steps():\n"
    source += "        gpu.launch(micros=3000)\n        sites.item()\n        gpu.compute(0.002)"
    sites = ctypes.CDLL("libsites.so")
    sites.start()
    installed("transformers/trainer.py", source).train(gpu, sites, steps)  # trainer


def flood():
    for _ in steps():
        for _ in range(3000):
            gpu.launch("small", micros=1 + 0 * sum(range(1000)))  # flood


# Each is called by one line only, so that any other stack is an impossible one.
def leaf_a():
    return 1


def leaf_b():
    return 2


def middle_a():
    return leaf_a()  # calls leaf_a


def middle_b():
    yield leaf_b()  # calls leaf_b


def tight():
    for _ in steps():
        for _ in range(20_000):
            middle_a()  # calls middle_a
            for _ in middle_b():  # calls middle_b
                pass


def sandbox():
    """Has the kernel refuse process_vm_readv, as a container's filter may."""
    load_number, jump_if_equal, give, refuse, allow = 0x20, 0x15, 0x06, 0x50001, 0x7FFF0000
    number = {"x86_64": 310, "aarch64": 270}[platform.machine()]
    rules = [(load_number, 0, 0, 0), (jump_if_equal, 0, 1, number)]
    rules += [(give, 0, 0, refuse), (give, 0, 0, allow)]
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *rule) for rule in rules))
    no_new_privileges, set_seccomp, with_filter = 38, 22, 2
    assert libc.prctl(no_new_privileges, 1, 0, 0, 0) == 0
    header = struct.pack("HP", len(rules), ctypes.addressof(program))
    assert libc.prctl(set_seccomp, with_filter, header, 0, 0) == 0
    collection()


def recurse(depth):
    return recurse(depth - 1) + 1 if depth else sum(number for number in range(2000))


def generated(count):
    """Code that is freed at once, so that other code takes its address."""
    names = {}
    exec(f"{'#' * (count % 9)}\ndef made_{count % 50}():\n    yield from range(500)", names)
    return sum(names[f"made_{count % 50}"]())


async def gather():
    async def task(number):
        await asyncio.sleep(0)
        return recurse(number)

    return sum(await asyncio.gather(*map(task, range(20))))


def feed(results):
    gpu.enter_thread()
    gpu.launch(micros=20)
    results.append(recurse(300))


def spin_until_exit():
    while True:
        recurse(50)
        time.sleep(0.001)


def churn():
    """Threads, generators, coroutines and children come and go, and a daemon outlives the rest."""
    gpu.start()
    threading.Thread(target=spin_until_exit, daemon=True).start()
    for count in steps():
        results = []
        threads = [threading.Thread(target=feed, args=(results,)) for _ in range(3)]
        for thread in threads:
            thread.start()
        assert generated(count) == 124750
        assert asyncio.run(gather()) == 20 * 1999000 + 190
        for thread in threads:
            thread.join()
        assert results == [1999300] * 3
        if count % 10 == 0:
            child = os.fork()
            if not child:
                os._exit(recurse(5) % 256)
            assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 1999005 % 256


if __name__ == "__main__":
    warnings.simplefilter("ignore", DeprecationWarning)
    globals()[sys.argv[1]]()
    usage = resource.getrusage(resource.RUSAGE_SELF)
    others_s = time.process_time() - time.thread_time()
    print("done", taken, usage.ru_maxrss, round(others_s * 1e6))
