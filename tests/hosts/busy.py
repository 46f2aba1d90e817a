"""A training loop on the fake driver and a stand-in for PyTorch's library. It needs only Python.

Usage: busy.py LIBRARY. Each step has 5 ms of kernels. A line that a test names is marked.
"""

import ctypes
import sys

from starved import gpu, installed

library = ctypes.CDLL(sys.argv[1])
torch = installed(
    "torch/nn/functional.py",
    """
def linear(library, kernel):
    library._ZN2at4_ops6linear4callERKNS_6TensorE(kernel)
def mul(library, kernel):
    library._ZN2at4_ops10mul_Tensor4callERKNS_6TensorE(kernel)
""",
)
autograd = installed(
    "torch/autograd/graph.py",
    "def _engine_run_backward(library, kernel): library.run_backward(kernel)",
)
optim = installed(
    "torch/optim/sgd.py", "def step(mul, *arguments): mul(*arguments)"
)
product = gpu._kernel("_ZN2at6native4gemmEv", 500)
scale = gpu._kernel("_ZN2at6native5scaleEv", 250)


class Model:
    def forward(self):
        torch.linear(library, product)  # layer
        for _ in range(6):
            torch.mul(library, scale)  # often
        torch.mul(library, scale)  # once


for _ in range(300):
    Model().forward()
    autograd._engine_run_backward(library, product)  # backward
    for _ in range(3):
        optim.step(torch.mul, library, scale)
    gpu.synchronize()
print("done")
