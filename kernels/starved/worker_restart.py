"""Fault: the loader starts its workers afresh in each short epoch, and each indexes the data again.
Fix: persistent_workers=True. Report: mmpretrain 196."""

import harness
import torch
from torch import nn


class Batches:
    order: list[int] | None = None

    def __len__(self) -> int:
        return 24

    def __getitem__(self, index: int) -> object:
        self.order = self.order or sorted(range(400_000), key=str)
        return torch.full((128, 1024), self.order[index] / 400_000)


def main(faulty: bool) -> None:
    torch.set_num_threads(1)
    loader = torch.utils.data.DataLoader(
        Batches(), batch_size=None, num_workers=4, pin_memory=True, persistent_workers=not faulty
    )
    model = nn.Sequential(*[nn.Linear(4096, 4096) for _ in range(4)]).to("cuda", torch.bfloat16)
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)

    def train() -> None:
        for _ in harness.steps(8, warm_up=1):
            for batch in loader:  # blame
                batch = batch.to("cuda", non_blocking=True).bfloat16().repeat(96, 4)
                optimizer.zero_grad()
                model(batch).square().mean().backward()
                optimizer.step()

    train()


if __name__ == "__main__":
    main(harness.start())
