"""Fault: four processes on one host each start a thread for every core, and the trainer's small CPU
operations wait for their turn. Fix: two threads for each. Report: torchtitan 4038."""

import multiprocessing
import os

import harness
import torch


def sibling() -> None:
    scores = torch.rand(512, 1024)
    while True:
        scores.softmax(dim=1)


def main(faulty: bool) -> None:
    torch.set_num_threads(len(os.sched_getaffinity(0)) if faulty else 2)
    context = multiprocessing.get_context("fork")
    for _ in range(3):
        context.Process(target=sibling, daemon=True).start()
    model = harness.perceptron(4)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    scores = torch.rand(128, 1024)

    def train() -> None:
        for _ in harness.steps(50, warm_up=3):
            batch = (scores * 2 - 1).softmax(dim=1).bfloat16().pin_memory()  # blame
            batch = batch.to("cuda", non_blocking=True).repeat(96, 4)
            optimizer.zero_grad()
            model(batch).square().mean().backward()
            optimizer.step()

    train()


if __name__ == "__main__":
    main(harness.start())
