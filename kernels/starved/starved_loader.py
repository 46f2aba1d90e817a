"""Fault: the training process prepares each batch itself, while the GPU waits.
Fix: prepare batches in worker processes."""

import harness
import numpy as np
import torch
from torch import nn


class Batches:
    def __len__(self) -> int:
        return 1000

    def __getitem__(self, index: int) -> object:
        rows = np.random.default_rng(index).standard_normal((256, 1024), dtype=np.float32)
        rows -= rows.mean(axis=0)
        return np.clip(rows, -3, 3, out=rows)


def main(faulty: bool) -> None:
    torch.set_float32_matmul_precision("high")
    torch.set_num_threads(1)
    options = {"batch_size": None, "num_workers": 0 if faulty else 6, "pin_memory": True}
    batches = iter(torch.utils.data.DataLoader(Batches(), **options))
    model = nn.Sequential(
        nn.Linear(1024, 8192), nn.ReLU(), nn.Linear(8192, 8192), nn.ReLU(), nn.Linear(8192, 1024)
    ).cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)

    def train() -> None:
        for _ in harness.steps(240, warm_up=20):
            batch = next(batches)  # blame
            batch = batch.to("cuda", non_blocking=True)
            optimizer.zero_grad()
            nn.functional.mse_loss(model(batch), batch).backward()
            optimizer.step()

    train()


if __name__ == "__main__":
    main(harness.start())
