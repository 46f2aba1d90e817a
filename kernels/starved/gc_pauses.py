"""Fault: with a million live objects, Python's full collections stop the loop now and then.
Fix: switch automatic collection off while training. Report: DeepSpeed 8451."""

import collections
import gc

import harness
import torch
from torch import nn


def main(faulty: bool) -> None:
    model = nn.Sequential(*[nn.Linear(4096, 4096) for _ in range(6)]).to("cuda", torch.bfloat16)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    batch = harness.random_batch()
    gc.disable()
    catalogue = [[i] for i in range(1_000_000)]
    recent: collections.deque[object] = collections.deque(maxlen=8)
    gc.collect()
    if faulty:
        gc.enable()

    def train() -> None:
        for _ in harness.steps(140, warm_up=5):
            optimizer.zero_grad()
            loss = model(batch).square().mean()
            loss.backward()
            optimizer.step()
            recent.append([[entry] for entry in catalogue[:40_000]])  # blame
            loss.item()

    train()


if __name__ == "__main__":
    main(harness.start())
