"""Attention with grouped heads in fp32, which no fused kernel takes, against repeated heads."""

# measured: On an H200, 120 calls take 1,825 ms in the faulty form and 985 ms in the fixed form, so
# the fix makes it 1.9 times as fast.

import common
import torch
from torch.nn.functional import scaled_dot_product_attention

wants_fault = common.start()
queries = torch.randn(4, 16, 4096, 64, device="cuda")
keys, values = torch.randn(2, 4, 4, 4096, 64, device="cuda")


def faulty() -> torch.Tensor:
    # example: faulty
    return scaled_dot_product_attention(queries, keys, values, enable_gqa=True)
    # example: end


def fixed() -> torch.Tensor:
    # example: fixed
    k, v = keys.repeat_interleave(4, dim=1), values.repeat_interleave(4, dim=1)
    return scaled_dot_product_attention(queries, k, v)
    # example: end


attend = faulty if wants_fault else fixed
# The two kernels round differently.
common.print_time_and_result(lambda: attend()[0, 0].abs().mean().round(decimals=4))
