"""A data-parallel job for torchrun. Rank 1 has two faults, and rank 3 is killed at the end."""

import os
import signal
import time
from pathlib import Path

import cupy
import torch
import torch.distributed as dist

FAULTY, KILLED = 1, 3
CLIP = cupy.RawKernel(
    """extern "C" __global__ void clip_inputs(float *x)
    {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        x[i] = fminf(fmaxf(x[i], -3.0f), 3.0f);
    }""",
    "clip_inputs",
)


def train(rank):
    layers = torch.nn.ModuleList(torch.nn.Linear(1024, 1024) for _ in range(8)).cuda()
    optimiser = torch.optim.SGD(layers.parameters(), lr=1e-3)
    block = 8 if rank == FAULTY else 256
    for _ in range(100):
        x = torch.randn(4096, 1024, device="cuda")
        CLIP((x.numel() // block,), (block,), (cupy.uint64(x.data_ptr()),))
        for layer in layers:
            x = layer(x).relu()
        # The waits are many, as a few would cost less than a warning needs.
        for row in x.detach()[: 1000 if rank == FAULTY else 0]:
            assert row.max().item() < 1e6
        optimiser.zero_grad()
        loss = x.square().mean()
        loss.backward()
        optimiser.step()
        dist.all_reduce(loss.detach().cpu())


def main():
    dist.init_process_group("gloo")
    rank = dist.get_rank()
    train(rank)
    pids = [None] * dist.get_world_size()
    dist.all_gather_object(pids, os.getpid())
    dist.destroy_process_group()
    if rank == KILLED:
        # torchrun ends the other ranks as soon as one dies, so this one goes last.
        while any(Path(f"/proc/{pid}").exists() for pid in pids if pid != os.getpid()):
            time.sleep(0.1)
        os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main()
