"""Times `warplint report` on 1,000 and 10,000 ranks, made from recorded reports.

The kernels and findings are ResNet-50's, and the account of time is kernels/train.py's. The
stacks, the periods and the communication are made up, and as many as a process keeps. Each rank has
its own identity, and its own value for every count and time. The files take about 6 GB under TMPDIR.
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
VARIED = re.compile(r'(?<=")(launches|count|samples|\w+_ns|pid|rank)":(\d+|null)')
SIZES = (1000, 10000)
# The most that a process keeps.
VISITS, WINDOWS, WORK_A_WINDOW, STACKS, PERIODS = 384, 4, 128, 512, 192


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


def full_stacks():
    return [
        {
            "id": 2**52 + number,
            **({"caller": 2**52 + number // 2} if number else {}),
            "function": f"Layer{number}.forward",
            "file": f"/opt/venv/lib/python3.12/site-packages/torch/nn/modules/layer{number % 40}.py",
            "line": number,
            "cause": "code",
            "idle_ns": 10**6 + number,
        }
        for number in range(STACKS)
    ]


def full_periods():
    line = {"function": "collate", "file": "/srv/app/train.py", "line": 11, "cause": "code"}
    period = {"ns": 10**9, "launches": 9000, "device_bytes": 2**34, "busy_ns": 9 * 10**8}
    idle = {"idle_by_cause": [0, 0, 0, 10**8, 0, 0, 0, 0], "idle_lines": [line | {"idle_ns": 10**8}]}
    return [{"epoch_ns": number * 10**9} | period | idle for number in range(PERIODS)]


def full_sized_report(timeline):
    """The recording has short sites and no times. Each row gets the most that it can have."""
    account = recorded("train-0.2.0")["time"] | timeline | {"periods": full_periods()}
    report = recorded("resnet50") | {"time": account, "stacks": full_stacks()}
    sites = {}
    for line, kernel in enumerate(report["kernels"], 1):
        site = kernel["site"]
        frame = {"library": site["library"], "offset": site.pop("offset"), "build_id": "5a" * 20}
        site |= {"frames": [frame] * 8, "python_file": "/srv/app/train.py", "python_line": line}
        kernel |= {"samples": 50, "gpu_ns": 20000 * kernel["launches"], "gpu_share": 0.01}
        sites[kernel["symbol"]] = site
    for finding in report["findings"]:
        finding |= {"site": sites[finding["symbol"]], "time_ns": 5000 * finding["count"]}
    return json.dumps(report, separators=(",", ":"))


def write_ranks(folder, count, timeline):
    """Returns the launches of each rank."""
    pieces = VARIED.split(full_sized_report(timeline))
    fields = list(zip(pieces[1::3], pieces[2::3], strict=True))
    chance = random.Random(0)
    launches = []
    job = made_job.reports(made_job.Job(count // 40, 8, 5, "loader", count // 3))
    for rank, made in enumerate(job):
        own = {name: made[name] for name in ("communication", "collectives")}
        scale = chance.uniform(1, 1.5)
        for i, (name, value) in enumerate(fields):
            if name in ("pid", "rank"):
                value = rank
            elif value != "null":
                value = int(int(value) * scale)
            pieces[3 * i + 2] = f'":{value}'
        launches.append(int(next(v for n, v in fields if n == "launches")) * scale // 1)
        part = folder / str(rank // SIZES[0])
        part.mkdir(exist_ok=True)
        (part / f"warplint-{rank}.json").write_text(
            "".join(pieces)[:-1] + "," + json.dumps(own, separators=(",", ":"))[1:]
        )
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
