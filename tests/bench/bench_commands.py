"""Times the commands but `inspect` and `tune`, on small and large inputs: bench_commands.py BUILD [GLOB]."""

import fnmatch
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(TESTS / "analysis/merge"))
import bench_merge  # noqa: E402

RANKS, KERNELS, FINDINGS, OPERATIONS = 1000, 16000, 2000, 100_000
FORMATS = ("text", "json", "html", "sarif", "trace", "folded", "prometheus")
ON_REPORTS = (
    *(f"report --format={name} @" for name in FORMATS),
    "report --top=0 @",
    "report --since=1970-01-01T00:01Z @",
    "diff @ @",
    "suppress --level=note @",
    "top --once @",
)
OTHERS = (
    "run -- true",
    "occupancy --arch=sm_90 --block=256 --regs=64",
    "replay short.txt",
    "replay long.txt",
    "explain small-grid",
    *("help", "completion bash", "manual", "schema", "clean"),
)


def record(build, folder, *commands):
    way = {"LD_PRELOAD": build / "libwarplint.so", "LD_LIBRARY_PATH": build / "tests"}
    way |= {"WARPLINT_DIR": folder, "WARPLINT_LOG": os.devnull}
    subprocess.run(
        [build / "tests/host", "init", *commands], env=way, check=True, capture_output=True
    )


def write_script(name, operations):
    streams = [f"create {number} 1 0\n" for number in range(1, 16)]
    Path(name).write_text("".join(streams + [f"kernel {n % 16} 100\n" for n in range(operations)]))


def make_inputs(build):
    """Returns the folders of reports."""
    record(build, "one-loop", "kernel us=500", "launch n=200; copy to=pageable; spin us=1000")
    healthy = f"kernel name=k% us=20 n={KERNELS - FINDINGS}; launch; launch; launch"
    faulty = f"kernel name=narrow% us=20 n={FINDINGS}; launch block=8; launch block=8"
    record(build, "many-kernels", healthy, faulty, "devsync")
    Path("many-ranks").mkdir()
    bench_merge.write_ranks(Path("many-ranks"), RANKS, bench_merge.full_timeline())
    write_script("short.txt", 32)
    write_script("long.txt", OPERATIONS)
    return "one-loop", "many-kernels", "many-ranks/0"


def measure(warplint, line):
    began = time.perf_counter()
    way = {"TMPDIR": os.getcwd(), "PATH": os.defpath}
    outputs = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    done = subprocess.run([warplint, *line.split()], env=way, check=False, **outputs)
    if done.returncode:
        sys.exit(f"warplint {line} failed: {done.stderr}")
    print(f"{line:56}{(time.perf_counter() - began) * 1e3:8.0f} ms", flush=True)


def main():
    build, glob = Path(sys.argv[1]).resolve(), [*sys.argv, "*"][2]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        inputs = make_inputs(build)
        lines = [line.replace("@", reports) for reports in inputs for line in ON_REPORTS]
        for line in fnmatch.filter([*lines, *OTHERS], glob):
            measure(build / "warplint", line)


if __name__ == "__main__":
    main()
