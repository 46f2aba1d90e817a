"""A training loop with two common faults, to try warplint on. It needs PyTorch and NumPy."""

import numpy
import torch
from torch.utils.data import DataLoader


class Samples:
    def __len__(self) -> int:
        return 400_000

    def __getitem__(self, index: int) -> object:
        return numpy.random.default_rng(index).standard_normal(1024, dtype=numpy.float32)


layers = [torch.nn.Linear(1024, 8192), torch.nn.Linear(8192, 8192), torch.nn.Linear(8192, 1024)]
model = torch.nn.Sequential(layers[0], torch.nn.GELU(), layers[1], torch.nn.GELU(), layers[2])
optimiser = torch.optim.SGD(model.cuda().parameters(), lr=0.01)
for batch in DataLoader(Samples(), batch_size=1024):
    x = batch.cuda()
    loss = (model(x) - x).square().mean()
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    last = loss.item()
print(f"loss {last:.4f}")
