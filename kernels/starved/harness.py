"""What these programs share: the argument, turns on the GPU, clocks, and stock models.

Each program has one fault that leaves the GPU idle, on the line that is marked for it.
tests/gpu/starved_tests.py says what warplint must report about each.
"""

import atexit
import contextlib
import ctypes
import fcntl
import math
import os
import signal
import sys
import tempfile
import time
from collections.abc import Iterator
from typing import Any

# As in kernels/rules/common.py: programs import side by side, and then run alone. This module
# imports no framework at its top, so that a JAX program does not load PyTorch.
LOCK = os.open(os.environ.get("GPU_LOCK", os.devnull), os.O_CREAT | os.O_RDWR)
fcntl.flock(LOCK, fcntl.LOCK_SH)
os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"

# What a framework would otherwise import during the program's turn.
LATE_IMPORTS = {
    "torch._dynamo": "torch",
    "transformers.trainer": "transformers",
    "transformers.models.gpt2.modeling_gpt2": "transformers",
}
# Each call that was timed: its function, and when it began and ended.
SPANS: list[list[Any]] = []
FOLDER = tempfile.TemporaryDirectory()
VOCABULARY = 8192
LONGEST_TURN_S = 90
PR_SET_PDEATHSIG = 1


def start() -> bool:
    """Starts CUDA, and waits for this program's turn. Returns whether to show the fault."""
    if sys.argv[1:] not in (["faulty"], ["fixed"]):
        print(f"usage: {sys.argv[0]} faulty|fixed", file=sys.stderr)
        sys.exit(2)
    for module, framework in LATE_IMPORTS.items():
        if framework in sys.modules:
            __import__(module)
    if torch := sys.modules.get("torch"):
        torch.empty(1, device="cuda")
        torch.cuda.current_blas_handle()
    else:
        sys.modules["jax"].devices("cuda")
    fcntl.flock(LOCK, fcntl.LOCK_EX)
    # A program that hangs, or the child of one that crashes, would keep the lock from the others.
    signal.alarm(LONGEST_TURN_S)
    prctl = ctypes.CDLL(None).prctl
    os.register_at_fork(after_in_child=lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL))
    print(f"turn_from {time.monotonic():.6f}", flush=True)
    atexit.register(print_spans)
    return sys.argv[1] == "faulty"


def print_spans() -> None:
    for function, began, ended in SPANS.copy():
        print(f"span {function},{began:.6f},{ended:.6f}")


def add_span(function: str, began: float) -> None:
    SPANS.append([function, began, time.monotonic()])


@contextlib.contextmanager
def timed(function: str) -> Iterator[None]:
    """A decorator that makes no CUDA call, and leaves no frame of this file on the stack."""
    # A daemon thread may still be in its call when the program ends.
    span = [function, time.monotonic(), math.inf]
    SPANS.append(span)
    yield
    span[2] = time.monotonic()


class Clock:
    """Prints the time of `count` steps, and then ends the program's turn."""

    def __init__(self, count: int, warm_up: int = 2) -> None:
        self.warm_up, self.total = warm_up, count + warm_up
        self.done, self.began = 0, 0.0

    def tick(self, *_: object) -> None:
        self.done += 1
        if self.done not in (self.warm_up, self.total):
            return
        # The JAX programs wait for each step themselves.
        if torch := sys.modules.get("torch"):
            torch.cuda.synchronize()
        now = time.monotonic()
        if self.done == self.warm_up:
            self.began = now
            return
        print(f"time_us {(now - self.began) * 1e6:.0f} from {self.began:.6f} to {now:.6f}")
        fcntl.flock(LOCK, fcntl.LOCK_UN)


def steps(count: int, warm_up: int = 2) -> Iterator[int]:
    clock = Clock(count, warm_up)
    for step in range(clock.total):
        yield step
        clock.tick()


def perceptron(layers: int) -> Any:
    import torch

    options = {"device": "cuda", "dtype": torch.bfloat16}
    return torch.nn.Sequential(*[torch.nn.Linear(4096, 4096, **options) for _ in range(layers)])


def random_batch(rows: int = 12288) -> Any:
    import torch

    return torch.randn(rows, 4096, device="cuda", dtype=torch.bfloat16)


def gpt2(**sizes: int) -> Any:
    import torch
    import transformers

    usual = {"n_layer": 4, "vocab_size": VOCABULARY, "bos_token_id": 0, "eos_token_id": 0}
    with torch.device("cuda"):
        return transformers.GPT2LMHeadModel(transformers.GPT2Config(**usual | sizes))


def hugging_face_trainer(count: int, data: Any = None, collate: Any = None, **options: Any) -> Any:
    """With the Trainer's defaults, but for its output. Without data, it gets random tokens."""
    import torch
    import transformers

    clock = Clock(count)

    class Ticks(transformers.TrainerCallback):  # type: ignore[misc]
        def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            clock.tick()
            # The checkpoint after the last step would be a stall that the clock has not seen.
            control.should_save &= clock.done < clock.total

    if data is None:
        rows = torch.randint(VOCABULARY, (32 * clock.total, 512))
        data = torch.utils.data.StackDataset(input_ids=rows, labels=rows)
    quiet = {"report_to": "none", "disable_tqdm": True, "logging_strategy": "no"}
    sizes = {"max_steps": clock.total, "per_device_train_batch_size": 32, "bf16": True}
    arguments = transformers.TrainingArguments(FOLDER.name, **quiet, **sizes, **options)
    return transformers.Trainer(
        gpt2(), arguments, data_collator=collate, train_dataset=data, callbacks=[Ticks()]
    )


def lightning_trainer(count: int) -> Any:
    import lightning
    from lightning.pytorch.callbacks import LambdaCallback
    from lightning.pytorch.plugins.environments import LightningEnvironment

    clock = Clock(count)
    return lightning.Trainer(
        accelerator="cuda",
        devices=1,
        max_steps=clock.total,
        callbacks=[LambdaCallback(on_train_batch_end=clock.tick)],
        # Otherwise it looks for a cluster, and starts MPI wherever mpi4py is installed.
        plugins=[LightningEnvironment()],
        logger=False,
        enable_checkpointing=False,
        enable_model_summary=False,
        enable_progress_bar=False,
    )
