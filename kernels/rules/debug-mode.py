"""A training step with autograd's anomaly detection on, against the same with it off."""

# measured: On an H200, 180 steps take 2,618 ms in the faulty form and 1,247 ms in the fixed form,
# so the fix makes it 2.1 times as fast.

import common
import torch
from torch import nn

if common.start():
    # example: faulty
    torch.autograd.set_detect_anomaly(True)
    # example: end
else:
    # example: fixed
    torch.autograd.set_detect_anomaly(False)
    # example: end
torch.set_float32_matmul_precision("high")
model = nn.Sequential(*[layer for _ in range(8) for layer in (nn.Linear(256, 256), nn.ReLU())])
optimizer = torch.optim.Adam(model.to("cuda").parameters(), lr=1e-4)
points = torch.randn(196_608, 256, device="cuda")


def step() -> object:
    optimizer.zero_grad()
    # example: common
    loss = model(points).square().mean()
    loss.backward()
    # example: end
    optimizer.step()
    return loss.detach()


with torch.enable_grad():
    common.print_time_and_result(step)
