"""An output layer for GPT-2's vocabulary of 50,257 words, against one padded to 50,304."""

# measured: On an H200, 150 steps take 2,629 ms in the faulty form and 711 ms in the fixed form, so
# the fix makes it 3.7 times as fast.

import common
import torch
from torch import nn

if common.start():
    # example: faulty
    head = nn.Linear(768, 50257, bias=False)
    # example: end
else:
    # example: fixed
    head = nn.Linear(768, 50304, bias=False)
    # example: end
model = nn.Sequential(nn.Linear(768, 3072), nn.GELU(), nn.Linear(3072, 768), head)
model.to("cuda", torch.bfloat16)
optimizer = torch.optim.SGD(model.parameters(), lr=1e-3)
states = torch.randn(8192, 768, device="cuda", dtype=torch.bfloat16)
targets = torch.randint(50257, (8192,), device="cuda")


def step() -> object:
    optimizer.zero_grad()
    # example: common
    loss = nn.functional.cross_entropy(model(states), targets)
    # example: end
    loss.backward()
    optimizer.step()
    # The extra words change the loss a little.
    return loss.detach().round()


with torch.enable_grad():
    common.print_time_and_result(step)
