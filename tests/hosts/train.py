"""A training loop with a slow loader, on the fake driver and an imitation of PyTorch.

Usage: train.py [STEPS [SIZE]], where a step has 20 times SIZE microseconds of kernels.
"""

import sys

from imitation import gpu, torch

F, autograd, optim, data = torch()
steps, size = [*map(int, sys.argv[1:]), *(120, 400)[len(sys.argv) - 1 :]]


class Images:
    def __len__(self):
        return steps

    def __getitem__(self, index):
        gpu.compute(0.02)  # decoding
        return size


class Model:
    def forward(self, x):
        x = F.linear(x)  # layer
        for _ in range(6):
            x = F.scale(x)  # often
        return F.scale(x)  # once


for batch in data.DataLoader(Images()):
    loss = Model().forward(batch)
    autograd.backward(loss)
    optim.step(F.scale, [size] * 3)
    gpu.item()
