"""A DDP job whose ranks share one GPU. Rank 0 prints the time of its steps.

Usage: uneven_job.py FAULT faulty|fixed, under torchrun. BACKEND=gloo works too. The fault `cost`
is none, and has the probes of libwarplint-switched.so on and off in turn.
"""

import fcntl
import gc
import json
import os
import random
import sys
import time
from contextlib import nullcontext

from bench_probes import time_turns
from workloads import lock_gpu

lock_gpu(fcntl.LOCK_SH)

import torch  # noqa: E402
import torch._dynamo  # noqa: E402
import torch.distributed as dist  # noqa: E402

FAULT, IS_FAULTY = sys.argv[1], sys.argv[2] == "faulty"
RANK, SIZE = int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])
STEPS, ROWS, WIDTH = 30, 65536, 1024
WARM_STEPS, COST_PAIRS = 300, 150
# The ranks take turns on the GPU, so a step is the longer the more they are.
PAUSE = 0.05 * SIZE


class Batches(torch.utils.data.IterableDataset):
    def __init__(self):
        self.rows = torch.randn(2 * ROWS, WIDTH, device="cuda", dtype=torch.bfloat16)
        self.chance = random.Random(RANK)

    def __iter__(self):
        while True:
            if FAULT == "loader" and IS_FAULTY and RANK == 1:
                time.sleep(PAUSE)  # loader
            is_uneven = FAULT == "uneven" and IS_FAULTY
            yield self.rows[: ROWS // 4 * self.chance.randint(1, 7) if is_uneven else ROWS]


def pause(step):
    if FAULT == "sleep" and IS_FAULTY and RANK == 1:
        time.sleep(PAUSE)  # sleep
    if FAULT == "collection" and IS_FAULTY and step % SIZE == RANK:
        gc.collect()  # collection


def train(model, optimizer, batches, steps):
    parts = 4 if FAULT == "accumulation" else 1
    for step in range(steps):
        pause(step)
        optimizer.zero_grad()
        for part in range(1, parts + 1):
            batch = next(batches)[: 1024 if parts > 1 else None]
            with model.no_sync() if part < parts and not IS_FAULTY else nullcontext():
                loss = model(batch).square().mean()
                loss.backward()
        optimizer.step()
        # A host that runs far ahead would take its pause while its GPU waits for another's.
        if FAULT == "collection":
            loss.item()
    torch.cuda.synchronize()


def wait_for_turn(store):
    lock_gpu(fcntl.LOCK_EX if RANK == 0 else fcntl.LOCK_UN)
    if RANK == 0:
        store.set("turn", "now")
    store.wait(["turn"])


def main():
    # NCCL lets ranks share a GPU if it takes them for different hosts.
    os.environ["NCCL_HOSTID"] = str(RANK)
    gc.disable()
    heap = [[n] for n in range(1_000_000 if FAULT == "collection" else 0)]
    store, _, _ = next(dist.rendezvous("env://"))
    wait_for_turn(store)
    backend = os.environ.get("BACKEND", "nccl")
    dist.init_process_group(backend, store=store, rank=RANK, world_size=SIZE)
    layers = torch.nn.Sequential(*(torch.nn.Linear(WIDTH, WIDTH) for _ in range(8)))
    model = torch.nn.parallel.DistributedDataParallel(layers.to("cuda", torch.bfloat16))
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    batches = iter(torch.utils.data.DataLoader(Batches(), batch_size=None))
    train(model, optimizer, batches, 3)
    began = time.perf_counter_ns()
    train(model, optimizer, batches, WARM_STEPS if FAULT == "cost" else STEPS)
    if RANK == 0:
        print("time_ns", time.perf_counter_ns() - began)
    if FAULT == "cost":
        turns = time_turns(lambda: train(model, optimizer, batches, 2), COST_PAIRS)
        if RANK == 0:
            print("turns", json.dumps(turns, separators=(",", ":")))
    del heap
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
