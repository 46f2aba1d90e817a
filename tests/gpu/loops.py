"""Framework loops whose time is to be accounted for. The arguments are a name, and faulty or fixed.

A line that ends with "blame NAME..." is one that the top finding of that loop must name.
"""

import fcntl
import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

# As in kernels/rules/common.py: programs import side by side, and then run alone.
LOCK = os.open(os.environ.get("GPU_LOCK", os.devnull), os.O_CREAT | os.O_RDWR)


def wait_for_line():
    """A benchmark says when each process may begin its loop, and when it may exit."""
    if "--wait" in sys.argv:
        sys.stdin.readline()


def await_turn():
    if "--wait" in sys.argv:
        print("ready", flush=True)
    wait_for_line()


def print_time_since(began, key="time_us", steps=1):
    """A profile is cut to the span."""
    ended = time.perf_counter()
    print(f"{key} {(ended - began) * 1e6 / steps:.1f} from {began:.6f} to {ended:.6f}", flush=True)
    wait_for_line()


def start_torch(*modules):
    fcntl.flock(LOCK, fcntl.LOCK_SH)
    import torch

    for module in ("torch._dynamo", *modules):
        __import__(module)
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_float32_matmul_precision("high")
    torch.empty(1, device="cuda")
    torch.cuda.current_blas_handle()
    await_turn()
    fcntl.flock(LOCK, fcntl.LOCK_EX)
    return torch


def print_time(loop, count, finish):
    """The turns that warm up are few, since the findings cover them too."""
    loop(2)
    finish()
    began = time.perf_counter()
    loop(count)
    finish()
    print_time_since(began)
    fcntl.flock(LOCK, fcntl.LOCK_UN)


def compute(seconds):
    """By the clock, so that it takes as long on any host."""
    until = time.perf_counter() + seconds
    while time.perf_counter() < until:
        pass


def perceptron(torch, *widths):
    layers = [torch.nn.Linear(*size, device="cuda") for size in pairwise(widths)]
    model = torch.nn.Sequential(*(part for layer in layers for part in (layer, torch.nn.ReLU())))
    return model, torch.optim.SGD(model.parameters(), lr=1e-3)


def step_upload(faulty):
    torch = start_torch()
    weight, tokens = torch.randn(2, 4096, 4096, device="cuda", dtype=torch.bfloat16) / 64

    def serve(steps):
        for step in range(steps):
            wanted = [(step + 61 * i) % 4096 for i in range(64)]
            if faulty:
                rows = torch.tensor(wanted, device="cuda")  # blame step_upload
            else:
                rows = torch.tensor(wanted, pin_memory=True).to("cuda", non_blocking=True)
            compute(0.0015)
            hidden = tokens
            for _ in range(12):
                hidden = hidden @ weight
            hidden.index_select(0, rows)

    print_time(serve, 300, torch.cuda.synchronize)


class Rows:
    def __len__(self):
        return 1000

    def __getitem__(self, index):
        import numpy

        rows = numpy.random.default_rng(index).standard_normal((256, 1024), dtype=numpy.float32)
        return numpy.clip(rows - rows.mean(axis=0), -3, 3)


def starved_loader(faulty):
    torch = start_torch()
    options = {"batch_size": None, "num_workers": 0 if faulty else 6, "pin_memory": True}
    batches = iter(torch.utils.data.DataLoader(Rows(), **options))
    model, optimiser = perceptron(torch, 1024, 8192, 8192, 1024)

    def train(steps):
        for _ in range(steps):
            batch = next(batches)  # blame starved_loader
            batch = batch.to("cuda", non_blocking=True)
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(model(batch), batch).backward()
            optimiser.step()

    print_time(train, 240, torch.cuda.synchronize)


class SlowFiles:
    """The host sleeps, as it does for a network drive."""

    def __len__(self):
        return 10000

    def __getitem__(self, index):
        import torch

        time.sleep(0.001)
        return torch.full((1024,), index % 7.0)


def no_workers(faulty):
    torch = start_torch()
    options = {"num_workers": 0 if faulty else 12, "pin_memory": True}
    batches = iter(torch.utils.data.DataLoader(SlowFiles(), 32, **options))
    model, optimiser = perceptron(torch, 1024, 32768, 32768, 1024)

    def train(steps):
        for _ in range(steps):
            batch = next(batches).cuda()  # blame no_workers
            optimiser.zero_grad()
            loss = torch.nn.functional.mse_loss(model(batch), batch)
            loss.backward()
            optimiser.step()
            loss.item()

    print_time(train, 60, torch.cuda.synchronize)


def batch_of_1(faulty):
    torch = start_torch()
    torch.set_grad_enabled(False)
    model, _ = perceptron(torch, *[1024] * 9)
    samples = torch.randn(8192, 1024, device="cuda")

    def predict(count):
        for batch in samples[:count].split(1 if faulty else 4096):
            model(batch).argmax(1)  # blame batch_of_1

    print_time(predict, 8192, torch.cuda.synchronize)


def checkpoint(faulty):
    torch = start_torch()
    model, optimiser = perceptron(torch, 2048, 4096, 2048)
    batch = torch.randn(32768, 2048, device="cuda")
    spare = {name: value.cpu().pin_memory() for name, value in model.state_dict().items()}

    def write(copied, path):
        copied.synchronize()
        torch.save(spare, path)

    def train(steps):
        saving = None
        for step in range(steps):
            optimiser.zero_grad()
            torch.nn.functional.mse_loss(model(batch), batch).backward()
            optimiser.step()
            if step % 10 == 9 and faulty:
                torch.save(model.state_dict(), f"{folder}/model.pt")  # blame checkpoint
            elif step % 10 == 9:
                if saving:
                    saving.result()
                for name, value in model.state_dict().items():
                    spare[name].copy_(value, non_blocking=True)
                copied = torch.cuda.current_stream().record_event()
                saving = writer.submit(write, copied, f"{folder}/model.pt")

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(1) as writer:
        print_time(train, 120, torch.cuda.synchronize)


def item_each(faulty):
    torch = start_torch()
    model, optimiser = perceptron(torch, *[2048] * 38)
    batch = torch.randn(4096, 2048, device="cuda")

    def train(steps):
        for _ in range(steps):
            optimiser.zero_grad()
            model(batch).square().mean().backward()
            if faulty:
                [p.grad.norm().item() for p in model.parameters()]  # blame item_each
            else:
                torch.stack([p.grad.norm() for p in model.parameters()]).tolist()
            optimiser.step()

    print_time(train, 100, torch.cuda.synchronize)


def graph_decoder(torch, model, length):
    """Greedy decoding of GPT-2 as one graph for each token, with a cache of a fixed size."""
    parts, heads = model.transformer, model.config.n_head
    token = torch.zeros(1, dtype=torch.long, device="cuda")
    position, positions = torch.zeros_like(token), torch.arange(length, device="cuda")
    cache = torch.zeros(len(parts.h), 2, heads, length, model.config.n_embd // heads, device="cuda")

    def step():
        x = parts.wte(token) + parts.wpe(position)
        for layer, (keys, values) in zip(parts.h, cache, strict=True):
            query, key, value = layer.attn.c_attn(layer.ln_1(x)).view(3, heads, 1, -1)
            keys.index_copy_(1, position, key)
            values.index_copy_(1, position, value)
            scores = query @ keys.mT / query.shape[-1] ** 0.5
            weights = scores.masked_fill(positions > position, -1e9).softmax(-1)
            x = x + layer.attn.c_proj((weights @ values).view(1, -1))
            x = x + layer.mlp(layer.ln_2(x))
        token.copy_(model.lm_head(parts.ln_f(x)).argmax(-1))
        position.add_(1)

    step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()

    def decode(count):
        position.zero_()
        for _ in range(count):
            graph.replay()
        return token

    return decode


def generate(faulty):
    torch = start_torch("transformers.models.gpt2.modeling_gpt2")
    import transformers

    torch.set_grad_enabled(False)
    with torch.device("cuda"):
        model = transformers.GPT2LMHeadModel(transformers.GPT2Config(n_layer=4)).eval()
    prompt = torch.zeros(1, 1, dtype=torch.long, device="cuda")

    def eager(count):
        lengths = {"min_new_tokens": count, "max_new_tokens": count}
        model.generate(prompt, pad_token_id=0, **lengths)  # blame generate

    print_time(eager if faulty else graph_decoder(torch, model, 512), 500, torch.cuda.synchronize)


def round_trip(faulty):
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"
    fcntl.flock(LOCK, fcntl.LOCK_SH)
    import jax
    import jax.numpy as jnp
    import numpy

    shape = jax.ShapeDtypeStruct((2048, 2048), jnp.float32)
    step = jax.jit(lambda x: jnp.tanh(x @ x @ x @ x.T / 2048)).lower(shape).compile()
    scale = jax.jit(lambda x: x / x.std()).lower(shape).compile()
    state = [numpy.random.default_rng(0).standard_normal(shape.shape, dtype=numpy.float32)]
    fcntl.flock(LOCK, fcntl.LOCK_EX)

    def solve(steps):
        x = state[0]
        for _ in range(steps):
            x = step(x)
            if faulty:
                on_host = numpy.asarray(x)  # blame round_trip
                x = jax.device_put(on_host / on_host.std())  # blame round_trip
            else:
                x = scale(x)
        state[0] = x

    print_time(solve, 100, lambda: state[0].block_until_ready())


def fp32_matmul(faulty):
    torch = start_torch()
    torch.set_float32_matmul_precision("highest" if faulty else "high")
    model, optimiser = perceptron(torch, *[4096] * 5)
    batch = torch.randn(4096, 4096, device="cuda")

    def train(steps):
        for _ in range(steps):
            optimiser.zero_grad()
            output = model(batch)  # blame fp32_matmul
            (output - batch).square().mean().backward()
            optimiser.step()

    print_time(train, 25, torch.cuda.synchronize)


def convolve(torch, layout, steps):
    torch.set_grad_enabled(False)
    layers = [torch.nn.Conv2d(64, 64, 3, padding=1, bias=False) for _ in range(8)]
    model = torch.nn.Sequential(*layers).to("cuda", memory_format=layout)
    images = torch.randn(32, 64, 112, 112, device="cuda").to(memory_format=layout)

    def serve(count):
        for _ in range(count):
            model(images)  # blame fp32_convolution layout

    print_time(serve, steps, torch.cuda.synchronize)


def fp32_convolution(faulty):
    torch = start_torch()
    torch.backends.cudnn.allow_tf32 = not faulty
    convolve(torch, torch.contiguous_format, 100)


def layout(faulty):
    torch = start_torch()
    convolve(torch, torch.contiguous_format if faulty else torch.channels_last, 250)


def kept_outputs(faulty):
    torch = start_torch()
    weight, rows = torch.randn(2, 4096, 4096, device="cuda")
    outputs = []

    def serve(steps):
        for _ in range(steps):
            outputs.append(rows @ weight)  # blame kept_outputs
            outputs[-1] = outputs[-1] if faulty else outputs[-1].sum()

    print_time(serve, 150, torch.cuda.synchronize)


def row_by_row(faulty):
    torch = start_torch()
    cache = torch.zeros(512, 256, device="cuda")
    rows = torch.randn(512, 256).pin_memory()
    pairs = list(zip(cache, rows, strict=True)) if faulty else [(cache, rows)]

    def serve(steps):
        for _ in range(steps):
            for target, source in pairs:
                target.copy_(source, non_blocking=True)  # blame row_by_row
            cache.mul_(2)

    print_time(serve, 150, torch.cuda.synchronize)


def server(_):
    torch = start_torch()
    torch.set_grad_enabled(False)
    model, _ = perceptron(torch, *[4096] * 5)
    request = torch.randn(64, 4096)

    def serve(count):
        for turn in range(count):
            time.sleep(0.005 + turn * 7 % 13 * 0.002)
            model(request.cuda()).argmax(1).cpu()

    print_time(serve, 80, torch.cuda.synchronize)


if __name__ == "__main__":
    globals()[sys.argv[1]](sys.argv[2] == "faulty")
