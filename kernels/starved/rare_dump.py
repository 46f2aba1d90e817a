"""Fault: once in fifty steps, the loop stops to write its replay buffer to a compressed file.
Fix: write it in a background thread."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

import harness
import numpy as np
import torch


@harness.timed("dump")
def dump(buffer: Any) -> None:
    np.savez_compressed(f"{harness.FOLDER.name}/replay.npz", buffer=buffer)  # blame


def main(faulty: bool) -> None:
    model = harness.perceptron(8)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
    batch = harness.random_batch()
    buffer = np.random.default_rng(0).standard_normal((1024, 1024), dtype=np.float32)
    with ThreadPoolExecutor(1) as writer:
        for step in harness.steps(240):
            optimizer.zero_grad()
            loss = model(batch).square().mean()
            loss.backward()
            optimizer.step()
            buffer[step, 0] = loss.item()
            if step % 50 == 25 and faulty:
                dump(buffer)
            elif step % 50 == 25:
                writer.submit(dump, buffer.copy())


if __name__ == "__main__":
    main(harness.start())
