"""Fault: a Lightning module works out each batch's average precision in Python.
Fix: do it on the GPU."""

from typing import Any

import harness
import lightning
import torch


@harness.timed("rank")
def rank(scores: list[float], labels: list[bool]) -> list[bool]:
    return [labels[i] for i in sorted(range(len(scores)), key=lambda i: -scores[i])]  # blame


@harness.timed("average_precision")
def average_precision(ranked: list[bool]) -> float:
    hits, total = 0, 0.0
    for place, label in enumerate(ranked, 1):
        hits += label
        total += label * hits / place
    return total / max(hits, 1)


def average_precision_on_gpu(scores: Any, labels: Any) -> Any:
    ranked = labels[scores.argsort(descending=True)]
    places = torch.arange(1, len(ranked) + 1, device=ranked.device)
    return (ranked * ranked.cumsum(0) / places).sum() / ranked.sum().clamp(min=1)


class Model(lightning.LightningModule):  # type: ignore[misc]
    def __init__(self, faulty: bool) -> None:
        super().__init__()
        self.layers, self.faulty = harness.perceptron(4), faulty

    def configure_optimizers(self) -> Any:
        return torch.optim.SGD(self.parameters(), lr=1e-3)

    def training_step(self, batch: Any) -> Any:
        output = self.layers(batch)
        scores, labels = output.detach()[:, :10].flatten(), batch[:, :10].flatten() > 0
        if self.faulty:
            self.log("precision", average_precision(rank(scores.tolist(), labels.tolist())))
        else:
            self.log("precision", average_precision_on_gpu(scores, labels))
        return output.square().mean()


def main(faulty: bool) -> None:
    harness.lightning_trainer(55).fit(Model(faulty), iter([harness.random_batch()] * 1000))


if __name__ == "__main__":
    main(harness.start())
