"""Two ranks of which one writes its logs in each step, against the same in every hundredth."""

# measured: With two ranks on one H100, the faulty form takes 77,874 us and the fixed form 19,079
# us, so the fix makes it 4.1 times as fast.

import time

import common
import torch
from torch import nn
from torch.nn.parallel import DistributedDataParallel

wants_fault, rank = common.start_two_ranks()
layers = nn.Sequential(*(nn.Linear(1024, 1024) for _ in range(8)))
model = DistributedDataParallel(layers.to("cuda", torch.bfloat16))
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
batch = torch.randn(65536, 1024, device="cuda", dtype=torch.bfloat16)


def write_logs() -> None:
    time.sleep(0.06)


def train() -> object:
    optimizer.zero_grad()
    loss = model(batch).square().mean()
    loss.backward()
    optimizer.step()
    return loss.detach()


def faulty(step: int) -> object:
    # example: faulty
    if rank == 1:
        write_logs()
    return train()
    # example: end


def fixed(step: int) -> object:
    # example: fixed
    if rank == 1 and step % 100 == 0:
        write_logs()
    return train()
    # example: end


steps = iter(range(1000))
common.print_time_and_result(lambda: (faulty if wants_fault else fixed)(next(steps)))
torch.distributed.destroy_process_group()
