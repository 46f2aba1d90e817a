"""Fault: a batch that grows during training makes torch.compile trace the model for each new size.
Fix: dynamic=True."""

from typing import Any

import harness
import torch


@harness.timed("predict")
def predict(model: Any, batch: Any) -> Any:
    return model(batch)  # blame


def main(faulty: bool) -> None:
    layers = harness.perceptron(8)
    optimizer = torch.optim.SGD(layers.parameters(), lr=1e-3)
    # With Inductor, each compilation would take longer than this whole program does.
    model = torch.compile(layers, dynamic=not faulty, backend="aot_eager")
    samples = harness.random_batch()
    for step in harness.steps(118):
        batch = samples[: 5120 + step // 15 * 256]
        optimizer.zero_grad()
        loss = predict(model, batch).square().mean()
        loss.backward()
        optimizer.step()
        loss.item()


if __name__ == "__main__":
    main(harness.start())
