"""Fault: a thread that formats metrics in pure Python holds the GIL that the training loop needs.
Fix: do that work in a process."""

import multiprocessing
import threading
import time

import harness
import torch


def format_metrics() -> None:
    while True:
        ",".join(f"{value / 7:.3f}" for value in range(100_000))  # blame
        time.sleep(0.01)


def main(faulty: bool) -> None:
    helper = threading.Thread if faulty else multiprocessing.get_context("fork").Process
    helper(target=format_metrics, daemon=True).start()
    model = harness.perceptron(6)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    batch = harness.random_batch()

    def train() -> None:
        for _ in harness.steps(100, warm_up=3):
            optimizer.zero_grad()
            loss = model(batch).square().mean()
            loss.backward()
            optimizer.step()
            loss.item()

    train()


if __name__ == "__main__":
    main(harness.start())
