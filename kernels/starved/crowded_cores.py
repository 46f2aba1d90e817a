"""Fault: a job that has four of the host's cores starts 24 processes to compress its next shards,
and the training loop waits for a core. Fix: two such processes."""

import multiprocessing
import os
import random
import zlib
from typing import Any

import harness
import torch


def compress_shards(go: Any) -> None:
    shard = random.randbytes(1 << 20)
    go.wait()
    while True:
        zlib.compress(shard)


@harness.timed("draw_rows")
def draw_rows(count: int) -> list[int]:
    return [random.randrange(count) for _ in range(count)]  # blame


@harness.timed("pin")
def pin(rows: list[int]) -> Any:
    return torch.tensor(rows).pin_memory()


def main(faulty: bool) -> None:
    torch.set_num_threads(1)
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:4])
    context = multiprocessing.get_context("fork")
    go = context.Event()
    for _ in range(24 if faulty else 2):
        context.Process(target=compress_shards, args=(go,), daemon=True).start()
    model = harness.perceptron(5)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    samples = harness.random_batch()
    for step in harness.steps(80, warm_up=3):
        # After the first step, which would load its kernels several times as slowly beside them.
        if step == 1:
            go.set()
        rows = pin(draw_rows(len(samples)))
        optimizer.zero_grad()
        model(samples[rows.to("cuda", non_blocking=True)]).square().mean().backward()
        optimizer.step()


if __name__ == "__main__":
    main(harness.start())
