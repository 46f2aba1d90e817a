"""Programs that run out of memory, and others whose findings once were wrong. Each is a function."""

import contextlib
import ctypes
import multiprocessing
import os
import subprocess
import sys
import time

import torch
from torch import nn

GIB = 1 << 30


def print_drivers_figure(before):
    print("driver", before - torch.cuda.mem_get_info()[0], flush=True)


def kept_graph():
    """Validation adds each loss to a total, which keeps every batch's graph."""
    layers = [layer for _ in range(8) for layer in (nn.Linear(4096, 4096), nn.ReLU())]
    before = torch.cuda.mem_get_info()[0]
    model = nn.Sequential(*layers).to("cuda", torch.bfloat16)
    batch = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16)
    total = 0
    try:
        while True:
            total = total + model(batch).mean()  # blame kept_graph
    finally:
        print_drivers_figure(before)


def shrunk():
    """Most of what the allocator once held has gone back to the driver."""
    before, total = torch.cuda.mem_get_info()
    kept = [torch.empty(GIB // 4, dtype=torch.uint8, device="cuda") for _ in range(240)]
    del kept[::3], kept[60:]
    torch.cuda.empty_cache()
    # Not through PyTorch, whose expandable segments would first take all that there is.
    failed = ctypes.CDLL("libcuda.so.1").cuMemAlloc_v2(
        ctypes.byref(ctypes.c_void_p()), ctypes.c_size_t(2 * total)
    )
    print_drivers_figure(before)
    sys.exit(failed)


def recovers():
    total = torch.cuda.mem_get_info()[1]
    for share in 0.55, 0.6, 0.65:
        torch.empty(int(total * share), dtype=torch.uint8, device="cuda").fill_(1)
    sys.exit(1)


def crowded():
    hold = "import torch; x = torch.empty(50 << 30, dtype=torch.uint8, device='cuda'); print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    plain = {**os.environ, "LD_PRELOAD": ""}
    with subprocess.Popen([sys.executable, "-uc", hold], env=plain, **pipes) as other:
        other.stdout.readline()
        torch.empty(torch.cuda.mem_get_info()[1] - 20 * GIB, dtype=torch.uint8, device="cuda")


def short_in_capture():
    """The capture must outlive the failure, and warplint's questions about it."""
    values = torch.zeros(4, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        with contextlib.suppress(torch.OutOfMemoryError):
            torch.empty(1000 * GIB, dtype=torch.uint8, device="cuda")
        values += 1
    graph.replay()
    assert values.sum().item() == 4


def masked_range():
    import triton
    import triton.language as tl

    globals()["tl"] = tl

    @triton.jit
    def scale(x, y, length, BLOCK: tl.constexpr):
        i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
        tl.store(y + i, tl.load(x + i, mask=i < length) * 2, mask=i < length)

    x = torch.ones((1 << 26) + 1, device="cuda")
    y = torch.empty_like(x)
    for _ in range(5000):
        scale[(triton.cdiv(len(x), 1024),)](x, y, len(x), 1024)
    torch.cuda.synchronize()


def lock(pid):
    driver = ctypes.CDLL("libcuda.so.1")
    driver.cuInit(0)
    assert driver.cuCheckpointProcessLock(pid, ctypes.create_string_buffer(64)) == 0
    time.sleep(4)
    assert driver.cuCheckpointProcessUnlock(pid, None) == 0


def checkpointed():
    other = multiprocessing.get_context("spawn").Process(target=lock, args=(os.getpid(),))
    values = torch.ones(1 << 26, device="cuda")
    other.start()
    longest = 0
    while other.is_alive():
        began = time.perf_counter()
        values.mul_(1)
        longest = max(longest, time.perf_counter() - began)
    assert other.exitcode == 0 and longest > 3


def read_each_value():
    values = torch.ones(1 << 20, device="cuda")
    for _ in range(20000):
        values.mul_(1).sum().item()


def forked():
    worker = multiprocessing.get_context("fork").Process(target=read_each_value)
    worker.start()
    worker.join()


def train_with_gloo(rank):
    address = f"file://{os.environ['WARPLINT_DIR']}/meeting"
    torch.distributed.init_process_group("gloo", init_method=address, rank=rank, world_size=2)
    model = nn.Linear(2048, 2048).cuda()
    for _ in range(200):
        model(torch.ones(64, 2048, device="cuda")).log_softmax(1).sum().backward()
        torch.distributed.all_reduce(model.weight.grad)


def gloo():
    torch.multiprocessing.spawn(train_with_gloo, nprocs=2)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
