"""GELU written out in eight operators, as in GPT-2, against the one operator that does the same."""

# measured: On an H100 the faulty form takes 13,054 us and the fixed form 1,483 us, so the fix makes
# it 8.8 times as fast.

import common
import torch

wants_fault = common.start()
x = torch.randn(8192, 8192, device="cuda")


def faulty() -> torch.Tensor:
    # example: faulty
    return 0.5 * x * (1 + torch.tanh(0.7978845608 * (x + 0.044715 * x**3)))
    # example: end


def fixed() -> torch.Tensor:
    # example: fixed
    return torch.nn.functional.gelu(x, approximate="tanh")
    # example: end


gelu = faulty if wants_fault else fixed
# The two forms round differently.
common.print_time_and_result(lambda: [gelu() for _ in range(8)][-1][0].mean().round(decimals=4))
