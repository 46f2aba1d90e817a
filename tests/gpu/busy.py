"""Programs whose busy time is checked. Usage: busy.py NAME [WAY]; see `main`."""

import fcntl
import hashlib
import json
import os
import re
import sys
import tempfile
import time
from collections import Counter
from functools import partial

import loops
from workloads import lock_gpu

SECONDS = float(os.environ.get("SECONDS_A_RUN", "30"))
PROFILED_STEPS = 10


def start_torch():
    import torch
    import torch._dynamo

    torch.manual_seed(0)
    return torch


def training(torch, model, loss_of):
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr=1e-5)

    def step():
        optimiser.zero_grad()
        with torch.autocast("cuda", torch.bfloat16):
            loss = loss_of(model)
        loss.backward()
        optimiser.step()

    return step


def new_gpt2(**options):
    import transformers

    return transformers.GPT2LMHeadModel(transformers.GPT2Config(**options)).cuda()


def gpt2(torch, model=None):
    tokens = torch.randint(50257, (8, 1024), device="cuda")
    return training(torch, model or new_gpt2(), lambda m: m(tokens, labels=tokens).loss)


def resnet(torch):
    import torchvision

    images = torch.randn(128, 3, 224, 224, device="cuda")
    return training(torch, torchvision.models.resnet50().cuda(), lambda m: m(images).mean())


def lora(torch):
    class Adapted(torch.nn.Module):
        def __init__(self, layer):
            super().__init__()
            inputs, outputs = layer.weight.shape
            self.layer = layer
            self.down, self.up = torch.nn.Linear(inputs, 16), torch.nn.Linear(16, outputs)

        def forward(self, x):
            return self.layer(x) + self.up(self.down(x))

    model = new_gpt2().requires_grad_(False)
    for block in model.transformer.h:
        block.attn.c_attn = Adapted(block.attn.c_attn).cuda()
    return gpt2(torch, model)


def two_lines(torch):
    x = torch.ones(1 << 26, device="cuda")

    def step():
        for _ in range(3):
            x.mul_(1)  # three parts
        x.mul_(1)  # one part

    return step


def is_operator(name):
    """The engine's own events lie round each node, and also hold its sums and casts of gradients."""
    return re.fullmatch(r"aten::\w+|\w+Backward\d*", name)


def outermost_operator(event):
    names = []
    while event:
        names.append(event.name)
        event = event.cpu_parent
    return [*filter(is_operator, names)][-1]


def print_operators(torch, step):
    """The microseconds that each takes in a step, by torch.profiler."""
    times = Counter()
    with torch.profiler.profile() as profiler:
        for _ in range(PROFILED_STEPS):
            step()
            torch.cuda.synchronize()
    for event in profiler.events():
        # A wait at a full queue is an event too, and lists its operator's kernels a second time.
        if is_operator(event.name):
            name = outermost_operator(event)
            times[name] += sum(kernel.duration for kernel in event.kernels) / PROFILED_STEPS
    print("operators", json.dumps(times, separators=(",", ":")))


def print_flop(step):
    from torch.utils.flop_counter import FlopCounterMode

    with FlopCounterMode(display=False) as counter:
        step()
    counts = counter.get_flop_counts()["Global"]
    print("flop", sum(flop for name, flop in counts.items() if str(name).endswith("mm")))


def run_steps(name, way):
    torch = start_torch()
    step = STEPS[name](torch)
    lock_gpu(fcntl.LOCK_EX)
    steps, end = 0, time.monotonic() + (1 if way == "reference" else SECONDS)
    while time.monotonic() < end:
        step()
        steps += 1
    torch.cuda.synchronize()
    print("steps", steps)
    if way == "reference":
        print_operators(torch, step)
        print_flop(step)


def decode():
    torch = start_torch()
    torch.set_grad_enabled(False)
    run = loops.graph_decoder(torch, new_gpt2(n_layer=4).eval(), 1000)
    return lambda share: run(round(900 * share)).cpu().numpy()


def reduced_overhead():
    torch = start_torch()
    torch.set_grad_enabled(False)
    nn = torch.nn
    layers = [nn.Linear(1024, 4096), nn.GELU(), nn.Linear(4096, 1024), nn.LayerNorm(1024)]
    model = torch.compile(nn.Sequential(*layers).cuda(), mode="reduce-overhead")
    first = torch.randn(2048, 1024, device="cuda")

    def run(share):
        x = first
        for _ in range(round(500 * share)):
            x = model(x).clone()
        return x.cpu().numpy()

    return run


def jax_step(flags="", steps=150):
    """XLA updates its graph whenever a buffer has moved."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["XLA_FLAGS"] = f"--xla_gpu_autotune_level=0 --xla_gpu_graph_min_graph_size=2 {flags}"
    import jax
    import numpy

    step = jax.jit(lambda x: jax.nn.softmax(jax.numpy.tanh(x @ x.T) @ x))

    def run(share):
        x = jax.random.normal(jax.random.PRNGKey(0), (2048, 2048))
        for _ in range(max(1, round(steps * share))):
            x = step(x)
        return numpy.asarray(x)

    return run


def run_graphs(name):
    run = GRAPHS[name]()
    run(0.01)
    lock_gpu(fcntl.LOCK_EX)
    began = time.perf_counter()
    results = [run(1) for _ in range(6)]
    loops.print_time_since(began, "time_us", 1)
    print("result", "".join(hashlib.sha256(x.tobytes()).hexdigest()[:16] for x in results))


def run_trainer(way):
    """As it comes, but for the words in `way`: eager attention, or a padded vocabulary."""
    torch = start_torch()
    import transformers

    options = {"attn_implementation": "eager"} if "eager" in way else {}
    model = new_gpt2(vocab_size=50304 if "padded" in way else 50257, **options)
    rows = torch.randint(50257, (8 * 100, 1024))
    data = torch.utils.data.StackDataset(input_ids=rows, labels=rows)
    quiet = {"report_to": "none", "disable_tqdm": True, "save_strategy": "no"}
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(folder, max_steps=100, bf16=True, **quiet)
        trainer = transformers.Trainer(model, arguments, train_dataset=data)
        lock_gpu(fcntl.LOCK_EX)
        began = time.perf_counter()
        trainer.train()
        loops.print_time_since(began, "time_us", 1)


STEPS = {"gpt2": gpt2, "resnet": resnet, "lora": lora, "two_lines": two_lines}
GRAPHS = {
    "decode": decode,
    "reduced_overhead": reduced_overhead,
    "jax": jax_step,
    "jax_cublas": partial(jax_step, "--xla_gpu_enable_triton_gemm=false", 2000),
}


def main(name, way=""):
    """The way `reference` makes one of STEPS print PyTorch's own figures."""
    lock_gpu(fcntl.LOCK_SH)
    if name in STEPS:
        run_steps(name, way)
    elif name in GRAPHS:
        run_graphs(name)
    else:
        run_trainer(way)


if __name__ == "__main__":
    main(*sys.argv[1:])
