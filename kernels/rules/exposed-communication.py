"""Gradients that are reduced after each micro-batch, against the same once in each step."""

# measured: With two ranks on one H100, the faulty form takes 110,279 us and the fixed form 32,144
# us, so the fix makes it 3.4 times as fast.

from contextlib import nullcontext

import common
import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel

wants_fault, _ = common.start_two_ranks()
layers = nn.Sequential(*(nn.Linear(2048, 2048) for _ in range(4)))
model = DistributedDataParallel(layers.to("cuda", torch.bfloat16))
# The two forms round their sums differently, so only weights that stay give the same result.
optimizer = torch.optim.SGD(model.parameters(), lr=0)
batches = torch.randn(4, 1024, 2048, device="cuda", dtype=torch.bfloat16)


def step() -> object:
    optimizer.zero_grad()
    if wants_fault:
        # example: faulty
        for batch in batches:
            loss = model(batch).square().mean()
            loss.backward()
        optimizer.step()
        # example: end
    else:
        # example: fixed
        for number, batch in enumerate(batches, 1):
            with model.no_sync() if number < len(batches) else nullcontext():
                loss = model(batch).square().mean()
                loss.backward()
        optimizer.step()
        # example: end
    return loss.detach()


common.print_time_and_result(step)
torch.distributed.destroy_process_group()
