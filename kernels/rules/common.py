"""What the Python programs share: the argument, turns on the GPU, timing and the result."""

import fcntl
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

# The GPU suite starts many programs at once, and names a lock file. They share the lock while they
# import, which is slow, and then hold it one at a time. So nothing runs beside one that is timed.
LOCK = os.open(os.environ["GPU_LOCK"], os.O_CREAT | os.O_RDWR) if "GPU_LOCK" in os.environ else None
if LOCK is not None:
    fcntl.flock(LOCK, fcntl.LOCK_SH)

import torch  # noqa: E402


def start() -> bool:
    """Waits for this program's turn, without starting CUDA. Returns whether to show the fault."""
    if sys.argv[1:] not in (["faulty"], ["fixed"]):
        print(f"usage: {sys.argv[0]} faulty|fixed", file=sys.stderr)
        sys.exit(2)
    if LOCK is not None:
        fcntl.flock(LOCK, fcntl.LOCK_EX)
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    return sys.argv[1] == "faulty"


def run_two_ranks(store: str) -> int:
    """NCCL lets ranks share a GPU if it takes them for different hosts."""
    env = {name: value for name, value in os.environ.items() if name != "GPU_LOCK"}
    env |= {
        "STORE": store,
        "NCCL_SOCKET_IFNAME": "lo",
        "NCCL_NET": "Socket",
        "NCCL_IB_DISABLE": "1",
    }
    env |= {"NCCL_NET_PLUGIN": "none", "NCCL_TUNER_PLUGIN": "none"}
    env |= {"NCCL_RAS_ENABLE": "0", "NCCL_NVLS_ENABLE": "0"}
    ranks = [
        subprocess.Popen(
            [sys.executable, *sys.argv],
            env=env | {"RANK": rank, "NCCL_HOSTID": rank},
            stdout=output,
        )
        for rank, output in (("0", None), ("1", subprocess.DEVNULL))
    ]
    return max(abs(rank.wait()) for rank in ranks)


def start_two_ranks() -> tuple[bool, int]:
    """Runs this program again as a job. In each rank, returns what `start` does, and the rank."""
    wants_fault = start()
    if "STORE" not in os.environ:
        with tempfile.TemporaryDirectory() as folder:
            sys.exit(run_two_ranks(f"file://{folder}/store"))
    rank = int(os.environ["RANK"])
    torch.distributed.init_process_group("nccl", os.environ["STORE"], rank=rank, world_size=2)
    torch.set_grad_enabled(True)
    return wants_fault, rank


def print_time_and_result(step: Callable[[], object]) -> None:
    """Times `step` to the end of all that it starts. It returns a tensor, or a list of values."""
    torch.cuda.synchronize()
    seconds = []
    for _ in range(51):
        began = time.perf_counter()
        result = step()
        torch.cuda.synchronize()
        seconds.append(time.perf_counter() - began)
    values = result if isinstance(result, list) else [result]
    print(f"time_us {statistics.median(seconds) * 1e6:.0f}")
    print(f"result {sum(torch.as_tensor(x).cpu().double().sum().item() for x in values):.9g}")


def running_sum(x: torch.Tensor) -> torch.Tensor:
    """On a tall, narrow matrix, this is one long kernel that uses very little of the GPU."""
    return x.cumsum(0)
