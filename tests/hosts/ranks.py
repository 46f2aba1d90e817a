"""A training job on the fake driver and the stand-in for NCCL. It forks its own ranks.

Usage: ranks.py NAME=VALUE..., for the names in `job`. A line that a test names is marked.
Rank 0 prints the seconds that the steps took.
"""

import ctypes
import gc
import os
import random
import sys
import threading
import time
from ctypes import byref, c_size_t, c_void_p
from types import SimpleNamespace

from imitation import gpu, installed

job = SimpleNamespace(
    data=2,  # the ranks in each direction
    tensor=1,
    pipeline=1,
    steps=40,
    micros=20000,  # of a step's kernels
    fault="",
    late=1,  # the rank that has it
    by=0.5,  # as a share of those kernels' time
    numbers="RANK",  # the variable that a rank sets
    gpus=8,
)
for name, _, value in (word.partition("=") for word in sys.argv[1:]):
    setattr(job, name, type(getattr(job, name))(value))
SIZE = job.data * job.tensor * job.pipeline
MICRO_BATCHES = 4 if job.pipeline > 1 else 1
MIB = 1 << 20
SET_NAME = 15  # of a thread, for prctl
OPTIMISER = "_ZN2at6native25multi_tensor_apply_kernelEv"

library = ctypes.CDLL("libcollectives.so")
library.join.restype = library.split.restype = c_void_p
nccl = installed(
    "torch/nccl.py",
    "def call(function, *arguments):\n    assert function(*arguments) == 0\n",
)
# It makes a collection take the same time however many ranks share a processor.
garbage = installed(
    "garbage.py",
    "from time import monotonic\n"
    "def linger(*_):\n"
    "    end = monotonic() + 0.04\n"
    "    while monotonic() < end: pass\n",
)


def all_reduce(comm, size, buffer=0, stream=None):
    nccl.call(library.all_reduce, comm, c_size_t(size), c_void_p(buffer), stream)  # all-reduce


class Rank:
    def __init__(self, rank):
        self.rank = rank
        self.fault = job.fault if rank == job.late else ""
        self.stage, within = divmod(rank, job.data * job.tensor)
        self.chance = random.Random(rank // job.tensor)
        self.scale = 1 + job.by if self.fault in ("work", "slow", "hot") else 1
        gpu.device = rank % job.gpus
        gpu.start()
        self.world = c_void_p(library.join(SIZE, rank))
        colours = (self.stage * job.tensor + within % job.tensor, rank // job.tensor, within)
        self.data, self.tensor, self.pipeline = (
            c_void_p(library.split(self.world, colour)) for colour in colours
        )
        all_reduce(self.world, 4)

    def compute(self, name, share):
        """A kernel has one time on the fake driver, so more work is more launches."""
        micros = int(job.micros * share / MICRO_BATCHES)
        if self.fault in ("slow", "hot"):
            gpu.launch(name, int(micros * self.scale))
        else:
            gpu.launch(name, micros)
            if self.fault == "work":
                gpu.launch(name + "_more", int(micros * job.by), int(8448 * job.by))
        if job.tensor > 1:
            all_reduce(self.tensor, MIB)

    def run_stage(self, name, share, direction):
        before, after = self.stage - direction, self.stage + direction
        for _ in range(MICRO_BATCHES):
            if 0 <= before < job.pipeline:
                nccl.call(library.receive_from, self.pipeline, c_size_t(MIB), before)
            self.compute(name, share)
            if 0 <= after < job.pipeline:
                nccl.call(library.send_to, self.pipeline, c_size_t(MIB), after)

    def prepare(self, step):
        if self.fault == "sleep":
            gpu.synchronize()
            time.sleep(job.micros * job.by / 1e6)  # sleep
        elif job.fault == "uneven":
            for _ in range(self.chance.randrange(8)):
                gpu.launch("tokens", job.micros // 4)
        elif job.fault in ("turns", "together"):
            gpu.synchronize()
            if step % SIZE == (self.rank if job.fault == "turns" else 0):
                gc.collect()  # collection
        elif self.fault == "once" and step == 0:
            # A pause beside a new kernel is known to be start-up, and the long one must not be.
            for seconds in (0.02, 0.3, 0.02):
                gpu.launch("fill", 10)
                gpu.synchronize()
                time.sleep(seconds)
        elif self.fault == "hang" and step == 10:
            time.sleep(60)  # hang

    def reduce(self):
        if job.fault == "small":
            for tensor in range(100):
                all_reduce(self.data, 4096, tensor)
        else:
            all_reduce(self.data, 4 * MIB)
        # As with DDP's later buckets, little lies between these, and it is the same in all ranks.
        for bucket in range(2 if job.fault == "uneven" else 0):
            gpu.launch("copy_bucket", 10, 64)
            all_reduce(self.data, 1 * MIB, 1 + bucket)

    def accumulate(self, steps):
        ctypes.CDLL(None).prctl(SET_NAME, b"pt_autograd_0")
        gpu.enter_thread()
        for _ in range(steps):
            for part in range(4):
                self.compute("backward", 0.25)
                for bucket in range(2 if job.fault == "accumulation" or part == 3 else 0):
                    all_reduce(self.data, 16 * MIB, 4096 + bucket)
            gpu.launch(OPTIMISER, 100)

    def overlap(self, steps):
        stream = c_void_p()
        gpu.driver.cuStreamCreate(byref(stream), 1)
        for _ in range(steps):
            self.compute("backward", 1)
            all_reduce(self.data, 100 * MIB, 0, stream)
            gpu.synchronize()

    def train(self, steps):
        if job.fault in ("accumulation", "no_sync"):
            thread = threading.Thread(target=self.accumulate, args=(steps,))
            thread.start()
            thread.join()
        elif job.fault == "overlap":
            self.overlap(steps)
        else:
            for step in range(steps):
                self.prepare(step)
                self.run_stage("forward", 0.35, 1)
                self.run_stage("backward", 0.65, -1)
                self.reduce()
                gpu.launch(OPTIMISER, 100)
        gpu.synchronize()


def run_rank(number):
    os.environ[job.numbers] = str(number)
    if job.fault == "hot" and number == job.late:
        os.environ["FAKE_HOT"] = "1"
    rank = Rank(number)
    began = time.monotonic()
    rank.train(job.steps)
    if number == 0:
        print(f"{time.monotonic() - began:.3f}", flush=True)


def main():
    gc.disable()
    gc.callbacks.append(garbage.linger)
    assert library.prepare() == 0
    for number in range(SIZE):
        if not os.fork():
            run_rank(number)
            os._exit(0)
    statuses = [os.wait()[1] for _ in range(SIZE)]
    sys.exit(any(statuses))


main()
