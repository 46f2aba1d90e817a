"""The gradient of a look-up with few distinct indices, by indexing and by index_select."""

# measured: On an H100 the faulty form takes 94,810 us and the fixed form 2,115 us, so the fix makes
# it 45 times as fast.

import common
import torch

wants_fault = common.start()
table = torch.ones(8, 64, device="cuda", requires_grad=True)
indices = torch.randint(8, (1 << 20,), device="cuda")


def step() -> object:
    if wants_fault:
        # example: faulty
        rows = table[indices]
        # example: end
    else:
        # example: fixed
        rows = torch.index_select(table, 0, indices)
        # example: end
    # example: common
    (gradient,) = torch.autograd.grad(rows.sum(), table)
    # example: end
    return gradient


with torch.enable_grad():
    common.print_time_and_result(step)
