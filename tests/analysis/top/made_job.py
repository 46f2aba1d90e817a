"""Writes the reports of a running job, with exact times.

Usage: made_job.py FOLDER RANKS [NAME=VALUE...], where RANKS is one rank or FIRST-LAST, and each
name is one of USUAL's.
"""

import json
import os
import sys
import time
from pathlib import Path

SECOND = 10**9
USUAL = {
    "host": "node",
    "pid": 0,  # the rank's own if 0
    "job": "",
    "complete": 0,
    "step_ms": 20,
    "busy": 25,  # percent, in the last 10 s; before those the GPU was always busy
    "nccl": 0,  # percent of the busy time
    "collectives": 0,
    "clock": 0,  # seconds by which its host's clock leads
    "dated": 0,  # the same for the clock that dates the file
    "workless": 0,  # seconds from the end of the last period to the report
    "file": "/srv/train.py",
    "kernel": "",  # a warning for each word
    "hang": "",  # the cost of a gpu-hang finding
    "stall": 0,  # seconds ago; the later, the shorter
}


def period(start, busy, rank):
    idle = SECOND - SECOND * busy // 100
    line = {"function": "load", "file": rank["file"], "line": 11, "cause": "data-loading"}
    return {
        "epoch_ns": start * SECOND,
        "ns": SECOND,
        "launches": 10_000 // rank["step_ms"],
        "busy_ns": SECOND - idle,
        "idle_by_cause": [0, 0, 0, idle, 0, 0, 0],
        "host_by_cause": [0, idle * 2 // 3],
        "idle_lines": [line | {"idle_ns": idle * 2 // 3}],
    }


def periods(rank, end, count=30):
    return [period(end - i, rank["busy"] if i <= 10 else 100, rank) for i in range(count, 0, -1)]


def findings(rank):
    common = {"severity": "warning", "count": 1, "message": "its facts", "fix": "its fix"}
    for name in rank["kernel"].split():
        yield common | {"rule": "small-grid", "kernel": name, "symbol": name}
    if rank["hang"]:
        yield common | {"rule": "gpu-hang", "cost": rank["hang"]}


def report(number, rank):
    now = int(time.time()) + rank["clock"]
    process = {"program": "app", "rank": number, "started": now - 30, "elapsed_ns": 30 * SECOND}
    process |= {"host": rank["host"], "pid": rank["pid"] or 100 + number, "job": rank["job"]}
    account = {"wall_ns": 30 * SECOND, "busy_ns": 30 * SECOND, "idle_ns": 0, "step_launches": 10}
    account |= {"steps": 30, "step_ns": SECOND, "periods": periods(rank, now - rank["workless"])}
    account["busy"] = [{"name": "communication", "ns": 30 * SECOND * rank["nccl"] // 100}]
    stall = {"epoch_ns": (now - rank["stall"]) * SECOND, "ns": rank["stall"] * SECOND // 10}
    return {
        "format": 1,
        "complete": bool(rank["complete"]),
        "process": process | {"collectives": rank["collectives"]},
        "launches": 300,
        "time": account,
        "findings": list(findings(rank)),
        "kernels": [],
        "streams": [],
        "stalls": [stall | {"rank": number, "cause": "file-io"}] if rank["stall"] else [],
    }


def save(folder, number, text, dated=0):
    """In one step, as the shim does."""
    path = folder / f"warplint-{number}.json"
    unfinished = path.with_suffix(".tmp")
    unfinished.write_text(text)
    os.utime(unfinished, (time.time() + dated,) * 2)
    unfinished.rename(path)


def main():
    folder, numbers = Path(sys.argv[1]), [int(end) for end in sys.argv[2].split("-")]
    settings = (setting.split("=", 1) for setting in sys.argv[3:])
    rank = USUAL | {name: type(USUAL[name])(value) for name, value in settings}
    folder.mkdir(exist_ok=True)
    for number in range(numbers[0], numbers[-1] + 1):
        save(folder, number, json.dumps(report(number, rank)), rank["dated"])


if __name__ == "__main__":
    main()
