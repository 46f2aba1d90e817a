"""Fault: under Lightning, two workers cannot decode and resize photographs as fast as the GPU trains.
Fix: more workers."""

import io
import time
from typing import Any

import harness
import lightning
import numpy as np
import torch
from PIL import Image


class Photographs:
    def __init__(self) -> None:
        pixels = np.random.default_rng(0).integers(256, size=(60, 80, 3), dtype=np.uint8)
        file = io.BytesIO()
        Image.fromarray(pixels).resize((640, 480)).save(file, "JPEG")
        self.encoded = file.getvalue()

    def __len__(self) -> int:
        return 100_000

    def __getitem__(self, index: int) -> object:
        image = Image.open(io.BytesIO(self.encoded)).resize((64, 64), Image.Resampling.LANCZOS)
        return np.array(image.convert("L")).ravel()


class Model(lightning.LightningModule):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.layers = harness.perceptron(6)

    def configure_optimizers(self) -> Any:
        return torch.optim.SGD(self.parameters(), lr=1e-3)

    def training_step(self, images: Any) -> Any:
        return self.layers(images.bfloat16().repeat(768, 1) / 255).square().mean()

    def on_train_epoch_start(self) -> None:
        self.since = time.monotonic()

    # From here to the next transfer, Lightning does little but wait for the loader.
    def on_train_batch_end(self, *_: Any) -> None:
        self.since = time.monotonic()

    def on_before_batch_transfer(self, batch: Any, _: int) -> Any:
        harness.add_span("_next_data", self.since)
        return batch


def train(model: Model, loader: Any) -> None:
    harness.lightning_trainer(90).fit(model, loader)  # blame


def main(faulty: bool) -> None:
    options = {"batch_size": 16, "num_workers": 2 if faulty else 12, "pin_memory": True}
    train(Model(), torch.utils.data.DataLoader(Photographs(), **options))


if __name__ == "__main__":
    main(harness.start())
