"""Loops of many shapes, each of which prints its step by its own clock. The argument is a name."""

import fcntl
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from loops import LOCK, compute, perceptron, print_time_since, start_torch


def time_steps(step, count, finish):
    """Whatever the first turns load or tune is left out."""
    for _ in range(3):
        step()
    finish()
    began = time.perf_counter()
    for _ in range(count):
        step()
    finish()
    print_time_since(began, "step_us", count)
    print_time_since(began)


def trainer(torch, model, optimiser, batch, parts=1):
    def step():
        optimiser.zero_grad()
        for _ in range(parts):
            model(batch).square().mean().backward()
        optimiser.step()

    return step


def plain_step(torch, parts=1):
    batch = torch.randn(8192, 4096, device="cuda")
    return trainer(torch, *perceptron(torch, *[4096] * 4), batch, parts)


def mlp():
    torch = start_torch()
    time_steps(plain_step(torch), 100, torch.cuda.synchronize)


def accumulation():
    torch = start_torch()
    time_steps(plain_step(torch, parts=4), 30, torch.cuda.synchronize)


def ddp():
    torch = start_torch()
    with tempfile.TemporaryDirectory() as folder:
        torch.distributed.init_process_group("nccl", f"file://{folder}/store", rank=0, world_size=1)
        model, optimiser = perceptron(torch, *[2048] * 5)
        model = torch.nn.parallel.DistributedDataParallel(model)
        batch = torch.randn(32768, 2048, device="cuda")
        time_steps(trainer(torch, model, optimiser, batch), 80, torch.cuda.synchronize)
        torch.distributed.destroy_process_group()


def convolutions():
    torch = start_torch()
    nn = torch.nn
    parts = [p for _ in range(6) for p in (nn.Conv2d(64, 64, 3, 1, 1), nn.BatchNorm2d(64))]
    model = nn.Sequential(*parts).cuda()
    batch = torch.randn(64, 64, 56, 56, device="cuda")
    step = trainer(torch, model, torch.optim.Adam(model.parameters()), batch)
    time_steps(step, 60, torch.cuda.synchronize)


def small_gpt2():
    torch = start_torch("transformers.models.gpt2.modeling_gpt2")
    import transformers

    with torch.device("cuda"):
        return torch, transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=3))


def gpt2():
    torch, model = small_gpt2()
    optimiser = torch.optim.AdamW(model.parameters())
    tokens = torch.randint(50000, (8, 512), device="cuda")

    def step():
        loss = model(tokens, labels=tokens).loss
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        loss.item()

    time_steps(step, 40, torch.cuda.synchronize)


def generation():
    """The step is a request of 12 tokens, though a token would be as good an answer."""
    torch, model = small_gpt2()
    prompt = torch.zeros(1, 8, dtype=torch.long, device="cuda")
    options = {"min_new_tokens": 12, "max_new_tokens": 12, "pad_token_id": 0}
    print("turns 12")
    time_steps(lambda: model.eval().generate(prompt, **options), 15, torch.cuda.synchronize)


def graph():
    torch = start_torch()
    step, captured = plain_step(torch), torch.cuda.CUDAGraph()
    with torch.cuda.stream(torch.cuda.Stream()):
        step()
    with torch.cuda.graph(captured):
        step()
    time_steps(captured.replay, 100, torch.cuda.synchronize)


def evaluation():
    torch = start_torch()
    torch.set_grad_enabled(False)
    model, _ = perceptron(torch, *[4096] * 7)
    batch = torch.randn(1024, 4096).pin_memory()
    time_steps(lambda: model(batch.cuda()).argmax(1).tolist(), 300, torch.cuda.synchronize)


def logging():
    torch = start_torch()
    train, turns = plain_step(torch), iter(range(1000))

    def step():
        train()
        if next(turns) % 10 == 0:
            torch.ones(9, device="cuda").sum().item()

    time_steps(step, 120, torch.cuda.synchronize)


def jitted():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"
    fcntl.flock(LOCK, fcntl.LOCK_SH)
    import jax
    import jax.numpy as jnp

    def loss(weight):
        return jnp.square(jnp.tanh(jnp.tanh(weight @ weight) @ weight)).mean()

    shape = jax.ShapeDtypeStruct((4096, 4096), jnp.float32)
    update = jax.jit(lambda weight: weight - jax.grad(loss)(weight)).lower(shape).compile()
    fcntl.flock(LOCK, fcntl.LOCK_EX)
    state = [jnp.ones(shape.shape)]
    time_steps(lambda: state.append(update(state.pop())), 20, lambda: state[0].block_until_ready())


def final_download():
    fcntl.flock(LOCK, fcntl.LOCK_SH)
    import cupy

    fcntl.flock(LOCK, fcntl.LOCK_EX)
    field = cupy.ones((4096, 4096))

    def step():
        field[1:-1] = (field[2:] + field[:-2]) / 2

    time_steps(step, 1500, cupy.cuda.Device().synchronize)
    field.get()


def launch_bound():
    torch = start_torch()
    batch = torch.randn(8, 64, device="cuda")
    step = trainer(torch, *perceptron(torch, *[64] * 4), batch)
    time_steps(step, 400, torch.cuda.synchronize)


def starved_step(torch, prepare):
    """The GPU idles while `prepare` runs."""
    weight = torch.randn(4096, 4096, device="cuda")

    def step():
        prepare()
        (weight @ weight @ weight @ weight).sum().item()

    return step


def starve(torch, prepare, count=150):
    time_steps(starved_step(torch, prepare), count, torch.cuda.synchronize)


def starved():
    starve(start_torch(), lambda: compute(0.004))


def asleep():
    starve(start_torch(), lambda: time.sleep(0.004))


def worker_thread():
    with ThreadPoolExecutor(1) as pool:
        starve(start_torch(), lambda: pool.submit(compute, 0.004).result())


def held_gil():
    torch = start_torch()
    threading.Thread(target=compute, args=(60,), daemon=True).start()
    starve(torch, lambda: None, 40)


def confine():
    """Every thread goes to one core."""
    core = {max(os.sched_getaffinity(0))}
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), core)


def one_core():
    torch = start_torch()
    confine()
    starve(torch, lambda: compute(0.0007), 400)


def busy_neighbours():
    torch = start_torch()
    confine()
    spin = ["timeout", "20", "sh", "-c", "while :; do :; done"]
    others = [subprocess.Popen(spin, env={"PATH": os.environ["PATH"]}) for _ in range(3)]
    starve(torch, lambda: sum(range(200000)), 60)
    for other in others:
        other.terminate()


def stopped():
    torch = start_torch()
    step = plain_step(torch)
    time_steps(step, 40, torch.cuda.synchronize)
    waker = ["sh", "-c", f"sleep 1.5; kill -CONT {os.getpid()}"]
    with subprocess.Popen(waker, env={"PATH": os.environ["PATH"]}):
        step()
        os.kill(os.getpid(), signal.SIGSTOP)
    for _ in range(40):
        step()
    torch.cuda.synchronize()


def long_start():
    torch = start_torch()
    for size in range(1, 6):
        torch.ones(size, device="cuda").sum().item()
        compute(0.1 * size)
    time_steps(plain_step(torch), 80, torch.cuda.synchronize)


def phases():
    """Two long waits and a busy loop come before the starved one, which has the fewer kernels."""
    torch = start_torch()
    train = plain_step(torch)
    for _ in range(2):
        for _ in range(40):
            train()
        torch.cuda.synchronize()
    starve(torch, lambda: compute(0.004))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
