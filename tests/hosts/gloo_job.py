"""Real PyTorch ranks with gloo, which launch on the fake driver. mp.spawn gives them no RANK.

Usage: gloo_job.py faulty|fixed, alone or under torchrun.
"""

import os
import sys
import time

import torch
import torch.distributed as dist
from imitation import gpu


def train(rank, store=None):
    where = {"init_method": store, "rank": rank, "world_size": 2} if store else {}
    dist.init_process_group("gloo", **where)
    gradients = torch.ones(1000)
    for _ in range(40):
        if sys.argv[1] == "faulty" and rank == 1:
            time.sleep(0.03)  # sleep
        gpu.launch("_ZN2at6native25multi_tensor_apply_kernelEv", 20000)
        gpu.item()
        dist.all_reduce(gradients)
    dist.destroy_process_group()


if __name__ == "__main__":
    if "RANK" in os.environ:
        train(int(os.environ["RANK"]))
    else:
        torch.multiprocessing.spawn(train, (f"file://{os.getcwd()}/store",), nprocs=2)
