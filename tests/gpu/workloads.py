"""Framework programs for the GPU suite. The argument names one; it prints its result."""

import fcntl
import os
import sys
import tempfile
import time
from pathlib import Path

import loops

LOCK = os.open(os.environ["GPU_LOCK"], os.O_CREAT | os.O_RDWR) if "GPU_LOCK" in os.environ else None
# The rule whose advice the workload is to follow.
FIX = os.environ.get("FIX")
# The words of that finding, for a rule that has several fixes.
ADVICE = os.environ.get("ADVICE", "")
# A benchmark makes the loops this many times as long, as a job's first launches are sampled most.
LENGTH = int(os.environ.get("LENGTH", "1"))


def command_for(name):
    return [sys.executable, __file__, name]


def lock_gpu(how):
    """Programs that are timed import side by side, and then have the GPU one at a time."""
    if LOCK is not None:
        fcntl.flock(LOCK, how)


def take_turn():
    loops.await_turn()
    lock_gpu(fcntl.LOCK_EX)


def start_torch(*modules):
    os.environ["CUBLAS_WORKSPACE_CONFIG"] = ":4096:8"
    import torch

    for module in ("torch._dynamo", *modules):
        __import__(module)
    torch.manual_seed(0)
    if FIX == "tensor-cores-unused":
        torch.set_float32_matmul_precision("high")
    torch.use_deterministic_algorithms(True, warn_only=True)
    torch.utils.deterministic.fill_uninitialized_memory = False
    # One that only times its later steps warms up side by side with others.
    lock_gpu(fcntl.LOCK_EX if FIX is None else fcntl.LOCK_SH)
    return torch


def as_graph(torch, step):
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(3):
            step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        loss = step()
    return lambda: graph.replay() or loss


def train(torch, model, loss_of, steps):
    """Prints the time of a step in the second half."""
    steps *= LENGTH
    options = {"capturable": FIX == "launch-bound", "fused": "fused=True" in ADVICE or None}
    optimiser = torch.optim.AdamW(model.parameters(), lr=1e-4, **options)

    def step():
        optimiser.zero_grad()
        loss = loss_of(model)
        loss.backward()
        optimiser.step()
        return loss.detach()

    step = as_graph(torch, step) if FIX == "launch-bound" else step
    for turn in range(steps):
        if turn == steps // 4:
            take_turn()
        if turn == steps // 2:
            torch.cuda.synchronize()
            began = time.perf_counter()
        loss = step()
        if FIX != "hidden-sync" or turn == steps - 1:
            last = loss.item()
    loops.print_time_since(began, "step_us", steps - steps // 2)
    return last


def resnet():
    torch = start_torch("torchvision")
    import torchvision

    images = torch.randn(32, 3, 224, 224, device="cuda")
    labels = torch.randint(1000, (32,), device="cuda")
    model = torchvision.models.resnet50().cuda()
    if FIX == "layout-conversion":
        model, images = (part.to(memory_format=torch.channels_last) for part in (model, images))
    return train(torch, model, lambda m: torch.nn.functional.cross_entropy(m(images), labels), 40)


def small_gpt2():
    import transformers

    config = transformers.GPT2Config(
        n_layer=4,
        attn_implementation="sdpa" if FIX == "slow-attention" else "eager",
        activation_function="gelu_pytorch_tanh" if "NewGELU" in ADVICE else "gelu_new",
    )
    return transformers.GPT2LMHeadModel(config).cuda()


def gpt2():
    torch = start_torch("transformers.models.gpt2.modeling_gpt2")
    tokens = torch.randint(50257, (8, 256), device="cuda")
    # The model makes its own mask with a blocking copy, which a graph cannot hold.
    mask = (
        torch.full((8, 1, 256, 256), -1e30, device="cuda").triu(1)
        if FIX == "launch-bound"
        else None
    )
    return train(
        torch, small_gpt2(), lambda m: m(tokens, attention_mask=mask, labels=tokens).loss, 60
    )


def generate():
    torch = start_torch("transformers.models.gpt2.modeling_gpt2")
    prompt = torch.randint(50257, (1, 16), device="cuda")
    model = small_gpt2().eval()

    def eager(count):
        return model.generate(prompt, min_new_tokens=count, max_new_tokens=count, pad_token_id=0)

    with torch.no_grad():
        decode = loops.graph_decoder(torch, model, 316) if FIX == "launch-bound" else eager
        decode(2)
        take_turn()
        began = time.perf_counter()
        total = int(decode(300).sum())
    loops.print_time_since(began, "step_us", 300)
    return total


def compiled():
    torch = start_torch("torch._inductor.compile_fx")
    nn = torch.nn
    layers = [nn.Linear(1024, 4096), nn.GELU(), nn.Linear(4096, 1024), nn.LayerNorm(1024)]
    mode = "default" if FIX == "launch-bound" else "reduce-overhead"
    model = torch.compile(nn.Sequential(*layers).cuda(), mode=mode)
    batch = torch.randn(2048, 1024, device="cuda")
    return f"{train(torch, model, lambda m: (m(batch) - batch).square().mean(), 100):.4g}"


def jax_program():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    import jax.numpy as jnp

    take_turn()

    @jax.jit
    def step(x):
        return jnp.abs(jnp.fft.fft(jax.nn.softmax(x @ x.T / 2048)))

    def in_python(x):
        for _ in range(100 * LENGTH):
            x = step(x)
        return x

    in_one_call = jax.jit(lambda x: jax.lax.fori_loop(0, 100 * LENGTH, lambda _, y: step(y), x))
    half = in_one_call if FIX == "launch-bound" else in_python
    x = half(jax.random.normal(jax.random.PRNGKey(0), (2048, 2048))).block_until_ready()
    began = time.perf_counter()
    x = half(x).block_until_ready()
    loops.print_time_since(began, "step_us", 100 * LENGTH)
    return f"{float(x.sum()):.3g}"


def steady_jax_program():
    """Without the autotuner, whose choice differs from run to run."""
    os.environ["XLA_FLAGS"] = "--xla_gpu_autotune_level=0"
    return jax_program()


def cupy_program():
    import cupy

    take_turn()
    matrix = cupy.random.RandomState(0).rand(1024, 1024) + 1024 * cupy.eye(1024)
    total = cupy.zeros(())
    for turn in range(30 * LENGTH):
        if turn == 15 * LENGTH:
            float(total)
            began = time.perf_counter()
        solved = cupy.linalg.solve(matrix, matrix[0])
        total += cupy.abs(cupy.fft.fft2(cupy.sort(matrix) * solved)).sum()
    result = f"{float(total):.9g}"
    loops.print_time_since(began, "step_us", 15 * LENGTH)
    return result


SCALE = 'extern "C" __global__ void scale(float *x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5f; }'


def planted():
    """Each line that ends with a rule's name must be reported under that rule."""
    torch = start_torch("cupy")
    import cupy

    scale = cupy.RawKernel(SCALE, "scale")
    torch.set_grad_enabled(False)
    layer = torch.nn.Linear(1024, 1024).cuda()
    batch = torch.randn(8192, 1024)
    for _ in range(60):
        torch.cuda.empty_cache()  # alloc-churn
        [torch.empty(8 << 20, device="cuda") for _ in range(40)]
        x = batch.to("cuda", non_blocking=True)  # pageable-copy
        scale((x.numel() // 8,), (8,), (x.data_ptr(),))  # sub-warp-block
        for _ in range(30):
            x = torch.relu(layer(x))  # tensor-cores-unused
            x = x / max(x.abs().max().item(), 1e-6)  # hidden-sync
    return x.square().mean().item()


def side_streams(busy):
    torch = start_torch()
    pool = [torch.cuda.Stream() for _ in range(32)]
    for _ in range(20):
        for stream in pool[:busy]:
            with torch.cuda.stream(stream):
                for _ in range(3):
                    torch.cuda._sleep(2_000_000)
        torch.cuda.synchronize()
    return busy


def profiled():
    torch = start_torch()
    with torch.profiler.profile() as profiler:
        model, batch = torch.nn.Linear(1024, 1024).cuda(), torch.randn(512, 1024, device="cuda")
        train(torch, model, lambda m: m(batch).square().mean(), 100)
    on_gpu = [e for e in profiler.events() if e.device_type == torch.autograd.DeviceType.CUDA]
    return sum(not e.is_user_annotation and not e.name.startswith("Mem") for e in on_gpu)


def ranges():
    torch = start_torch()
    x = torch.randn(2048, 2048, device="cuda")
    for _ in range(2000):
        x = x @ x
        with torch.cuda.nvtx.range("normalise"):
            x = x / x.abs().max().item()
    return 0


def nccl():
    """One GPU allows only one rank, but NCCL still starts its threads, streams and kernels."""
    os.environ["NCCL_SOCKET_IFNAME"] = "lo"
    torch = start_torch("torch.distributed")
    with tempfile.TemporaryDirectory() as folder:
        torch.distributed.init_process_group("nccl", f"file://{folder}/store", world_size=1, rank=0)
        model = torch.nn.parallel.DistributedDataParallel(torch.nn.Linear(1024, 1024).cuda())
        batch = torch.randn(512, 1024, device="cuda")
        last = train(torch, model, lambda m: m(batch).square().mean(), 50)
        torch.distributed.all_reduce(batch, torch.distributed.ReduceOp.AVG)
        torch.distributed.destroy_process_group()
    return last


def loader():
    """Each epoch forks new workers from a process that is using CUDA."""
    torch = start_torch()
    model = torch.nn.Linear(256, 256).cuda()
    options = {"num_workers": 4, "pin_memory": True, "multiprocessing_context": "fork"}
    data = torch.utils.data.DataLoader(torch.randn(1280, 256), 64, **options)
    batches = (batch.cuda(non_blocking=True) for _ in range(5) for batch in data)
    return train(torch, model, lambda m: m(next(batches)).square().mean(), 100)


GUESTS = {"nccl": nccl, "loader": loader}

STOCK = {
    "resnet": resnet,
    "gpt2": gpt2,
    "generate": generate,
    "compiled": compiled,
    "jax": jax_program,
    "cupy": cupy_program,
}

WORKLOADS = (
    STOCK
    | GUESTS
    | {
        "jax-steady": steady_jax_program,
        "profiled": profiled,
        "ranges": ranges,
        "planted": planted,
        "16-streams": lambda: side_streams(16),
        "2-streams": lambda: side_streams(2),
    }
)

if __name__ == "__main__":
    lock_gpu(fcntl.LOCK_SH)
    print("result", WORKLOADS[sys.argv[1]]())
    print(*(x for x in Path("/proc/self/status").read_text().splitlines() if "Rss" in x), sep="\n")
