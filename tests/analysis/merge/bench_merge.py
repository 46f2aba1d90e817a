"""Times `warplint report` on 1,000 and 10,000 ranks, made from recorded reports.

The kernels and findings are ResNet-50's, and the account of time is kernels/train.py's. The
stacks, the operators, the periods and the communication are made up, and as many as a process keeps.
Each rank has its own identity, and its own value for every count and time, in the findings' words too.
Neighbours list their rows in different orders. The files take about 7 GB under TMPDIR.
"""

import gzip
import json
import os
import random
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "job"))
import made_job

SAMPLES = Path(__file__).parent / "../../data/reports"
VARIED = re.compile(r'((?<=")(?:launches|count|samples|\w+_ns|pid|rank)":|; about )(\d+|null)')
SIZES = (1000, 10000)
# The most that a process keeps.
VISITS, WINDOWS, WORK_A_WINDOW, STACKS, PERIODS = 384, 4, 128, 512, 192
BUSY_STACKS, OPERATORS = 288, 128
ORDERS = 7


def recorded(name):
    return json.loads(gzip.decompress((SAMPLES / f"{name}.json.gz").read_bytes()))


def full_timeline():
    def spans(count):
        return [{"start_ns": i * 10**7, "end_ns": i * 10**7 + 10**6} for i in range(count)]

    visits = [span | {"count": 1, "wall_ns": 10**6, "busy_ns": 10**5} for span in spans(VISITS)]
    totals = {"wall_ns": VISITS * 10**6, "busy_ns": VISITS * 10**5, "idle_ns": VISITS * 9 * 10**5}
    kernel = {"name": "vectorized_elementwise_kernel", "stream": 1, "connection": 0}
    work = [span | kernel | {"done_ns": span["end_ns"]} for span in spans(WORK_A_WINDOW)]
    return {
        "ranges": [{"name": "forward", "visits": visits} | totals],
        "windows": [{"device": 0, "start_ns": 0, "left_out": 0, "work": work}] * WINDOWS,
    }


def full_stacks(count, figure):
    return [
        {
            "id": 2**52 + number,
            **({"caller": 2**52 + number // 2} if number else {}),
            "function": f"Layer{number}.forward",
            "file": f"/opt/venv/lib/python3.12/site-packages/torch/nn/modules/layer{number % 40}.py",
            "line": number,
            figure: 10**6 + number,
        }
        for number in range(count)
    ]


def full_operators():
    site = {"call": None, "library": "", "frames": [], "python_file": "/srv/app/model.py"}
    times = {"launches": 500, "gpu_ns": 10**7, "recent_ns": 10**6}
    names = ("convolution", "batch_norm", "relu_", "add_", "linear", "mul", "copy_", "sum")
    return [
        {"name": f"aten::{names[line % len(names)]}", "phase": "forward", "line_id": 2**52 + line}
        | {"site": site | {"python_line": line, "python_function": "Block.forward"}}
        | times
        for line in range(OPERATORS)
    ]


def full_periods():
    line = {"function": "collate", "file": "/srv/app/train.py", "line": 11, "cause": "code"}
    period = {"ns": 10**9, "launches": 9000, "device_bytes": 2**34, "busy_ns": 9 * 10**8}
    idle = {
        "idle_by_cause": [0, 0, 0, 10**8, 0, 0, 0, 0],
        "idle_lines": [line | {"idle_ns": 10**8}],
    }
    return [{"epoch_ns": number * 10**9} | period | idle for number in range(PERIODS)]


def full_sized_report(timeline, chance):
    """The recording has short sites and no times. Each row gets the most that it can have."""
    account = recorded("train-0.2.0")["time"] | timeline | {"periods": full_periods()}
    report = recorded("resnet50") | {
        "time": account,
        "stacks": [row | {"cause": "code"} for row in full_stacks(STACKS, "idle_ns")],
        "busy_stacks": full_stacks(BUSY_STACKS, "busy_ns"),
        "operators": full_operators(),
    }
    sites = {}
    for line, kernel in enumerate(report["kernels"], 1):
        site = kernel["site"]
        frame = {"library": site["library"], "offset": site.pop("offset"), "build_id": "5a" * 20}
        site |= {"frames": [frame] * 8, "python_file": "/srv/app/train.py", "python_line": line}
        kernel |= {"samples": 50, "gpu_ns": 20000 * kernel["launches"], "gpu_share": 0.01}
        sites[kernel["symbol"]] = site
    for finding in report["findings"]:
        finding |= {"site": sites[finding["symbol"]], "time_ns": 5000 * finding["count"]}
        finding |= {"gain_ns": 900 * finding["count"], "last_epoch_ns": 18 * 10**17}
        finding["cost"] += "; about 20 us a launch (sampled)"
    for name in ("findings", "operators"):
        chance.shuffle(report[name])
    return json.dumps(report, separators=(",", ":"))


def varied(pieces, rank, scale):
    """`pieces` are text, a name and its value, in turn."""
    own = pieces.copy()
    for i in range(2, len(own), 3):
        if own[i - 1] in ('pid":', 'rank":'):
            own[i] = str(rank)
        elif own[i] != "null":
            own[i] = str(int(int(own[i]) * scale))
    return "".join(own)


def write_ranks(folder, count, timeline):
    """Returns the launches of each rank."""
    chance = random.Random(0)
    orders = [VARIED.split(full_sized_report(timeline, chance)) for _ in range(ORDERS)]
    usual = recorded("resnet50")["launches"]
    launches = []
    job = made_job.reports(made_job.Job(count // 40, 8, 5, "loader", count // 3))
    for rank, made in enumerate(job):
        own = json.dumps(
            {k: made[k] for k in ("communication", "collectives")}, separators=(",", ":")
        )
        scale = chance.uniform(1, 1.5)
        launches.append(int(usual * scale))
        text = varied(chance.choice(orders), rank, scale)
        part = folder / str(rank // SIZES[0])
        part.mkdir(exist_ok=True)
        (part / f"warplint-{rank}.json").write_text(f"{text[:-1]},{own[1:]}")
    return launches


def merge(warplint, path, output):
    start = time.monotonic()
    child = subprocess.Popen([warplint, "report", "--format=json", f"--output={output}", path])
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0
    return time.monotonic() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def measure(sizes, timeline):
    with tempfile.TemporaryDirectory() as name:
        folder, output = Path(name) / "ranks", Path(name) / "merged.json"
        folder.mkdir()
        launches = write_ranks(folder, sizes[-1], timeline)
        os.sync()  # or the first merge competes with the writing
        print(f"each report is {(folder / '0/warplint-0.json').stat().st_size // 1000} kB")
        for count in sizes:
            path = folder if count == sizes[-1] else folder / "0"
            wall, cpu, peak = merge(sys.argv[1], path, output)
            merged = json.loads(output.read_text())
            assert len(merged["processes"]) == count
            assert merged["launches"] == sum(launches[:count])
            late = [f["ranks"] for f in merged["findings"] if f["rule"] == "straggler"]
            assert count < sizes[-1] or late == [str(count // 3)], late
            print(
                f"{count} reports: {wall:.1f} s ({cpu:.1f} s of CPU), {peak:.0f} MiB at most, "
                f"{len(merged['kernels'])} kernels, {len(merged['findings'])} findings"
            )


def main():
    measure(SIZES, {})
    print("With as many visits to ranges and windows as a process keeps:")
    measure(SIZES[:1], full_timeline())


if __name__ == "__main__":
    main()
