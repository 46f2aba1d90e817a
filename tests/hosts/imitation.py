"""Enough of PyTorch for a training loop on the fake driver, with its file names and its symbols.

A tensor is the microseconds that an operator takes on it.
"""

import ctypes
import types
from pathlib import Path


def installed(name, source, **known):
    """A module that seems to be a library's."""
    module = types.ModuleType("library")
    module.__dict__.update(known)
    exec(compile(source, f"/somewhere/site-packages/{name}", "exec"), module.__dict__)
    return module


gpu = installed("framework.py", (Path(__file__).parents[1] / "python/framework.py").read_text())


def of_torch(name, source, **known):
    """The stand-in for PyTorch's library lies beside the fake driver."""
    library = ctypes.CDLL("libtorch_cpu.so")
    return installed(f"torch/{name}", source, gpu=gpu, library=library, **known)


def torch():
    """Its parts: functional, autograd, optim and data."""
    return (
        of_torch(
            "nn/functional.py",
            """
def linear(x):
    library._ZN2at4_ops6linear4callERKNS_6TensorE(gpu._kernel("_ZN2at6native4gemmEv", 2 * x))
    return x
def scale(x):
    library._ZN2at4_ops10mul_Tensor4callERKNS_6TensorE(gpu._kernel("_ZN2at6native3mulEv", x))
    return x
""",
        ),
        of_torch(
            "autograd/graph.py",
            """
def backward(x): _engine_run_backward(x)
def _engine_run_backward(x): library.run_backward(gpu._kernel("_ZN2at6native4gemmEv", 2 * x))
""",
        ),
        of_torch("optim/sgd.py", "def step(update, weights): [update(one) for one in weights]"),
        of_torch(
            "utils/data/dataloader.py",
            """
class DataLoader:
    def __init__(self, samples): self.samples, self.index = samples, 0
    def __iter__(self): return self
    def __next__(self): return self._next_data()
    def _next_data(self):
        self.index += 1
        if self.index > len(self.samples): raise StopIteration
        return fetch(self.samples, self.index)
""",
            fetch=of_torch(
                "utils/data/_utils/fetch.py", "def fetch(data, i): return data[i]"
            ).fetch,
        ),
    )
