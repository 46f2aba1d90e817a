"""Inference beside another process that keeps the GPU busy, against the same with the GPU alone."""

# measured: On an H200, 450 batches take 2,993 ms in the faulty form and 1,533 ms in the fixed form,
# so the fix makes it 2.0 times as fast.

import os
import subprocess
import sys

import common
import torch
from torch import nn

# It ends by itself, in case this program is killed first.
NEIGHBOUR = """import time, torch
a, end = torch.zeros(8192, 8192, device="cuda", dtype=torch.bfloat16), time.time() + 20
print((a @ a).sum().item(), flush=True)
while time.time() < end: [a @ a for _ in range(20)][-1].sum().item()"""


def start_other_job() -> subprocess.Popen[bytes]:
    outside = {name: value for name, value in os.environ.items() if name != "LD_PRELOAD"}
    job = subprocess.Popen([sys.executable, "-c", NEIGHBOUR], env=outside, stdout=subprocess.PIPE)
    assert job.stdout
    job.stdout.readline()
    return job


def infer() -> None:
    layers = [layer for _ in range(8) for layer in (nn.Linear(4096, 4096), nn.ReLU())]
    model = nn.Sequential(*layers).to("cuda", torch.bfloat16)
    batch = torch.randn(8192, 4096, device="cuda", dtype=torch.bfloat16)
    common.print_time_and_result(lambda: [model(batch) for _ in range(9)][-1])


if common.start():
    # example: faulty
    with start_other_job() as other:
        infer()
        other.terminate()
    # example: end
else:
    # example: fixed
    infer()
    # example: end
