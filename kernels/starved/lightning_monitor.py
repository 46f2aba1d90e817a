"""Fault: beside Lightning, a thread sorts all samples' losses for a dashboard, and a sort never lets
go of the GIL. Fix: do that work in a process."""

import multiprocessing
import random
import threading
import time
from typing import Any

import harness
import lightning
import torch

CONTEXT = multiprocessing.get_context("fork")
LOSSES = CONTEXT.RawArray("d", [random.random() for _ in range(400_000)])


@harness.timed("percentiles")
def percentiles() -> list[float]:
    return sorted(LOSSES)[:: len(LOSSES) // 100]  # blame


def monitor() -> None:
    while True:
        percentiles()
        time.sleep(0.06)


class Model(lightning.LightningModule):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.layers = harness.perceptron(6)

    def configure_optimizers(self) -> Any:
        return torch.optim.SGD(self.parameters(), lr=1e-3)

    def training_step(self, batch: Any, index: int) -> Any:
        loss = self.layers(batch).square().mean()
        LOSSES[index] = loss.item()
        return loss


def main(faulty: bool) -> None:
    trainer, model, batch = harness.lightning_trainer(100), Model(), harness.random_batch()
    # Forked inside `fit`, a process would inherit Lightning's handler and outlive its SIGTERM.
    (threading.Thread if faulty else CONTEXT.Process)(target=monitor, daemon=True).start()
    trainer.fit(model, iter([batch] * 1000))


if __name__ == "__main__":
    main(harness.start())
