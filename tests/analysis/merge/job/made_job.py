"""Writes the reports of a made-up job in data-, tensor- and pipeline-parallel groups.

A step is simulated: a tensor-parallel group goes at the pace of its slowest rank, a pipeline fills
and drains round its slowest stage, and the replicas meet in an all-reduce. Healthy GPUs and stages
differ a little, steps jitter, and every figure in a report has an error of measurement.
"""

import json
import random
from dataclasses import dataclass
from pathlib import Path

STEPS, MICRO_BATCHES, RANKS_A_HOST = 12, 8, 8
STEP_NS, TRANSFER_NS, BLOCKS = 400e6, 12e6, 10**7
# Standard deviations, as shares. That of a stage is the half width of an even spread.
GPU_SPREAD, STAGE_SPREAD, JITTER, ERROR = 0.007, 0.015, 0.01, 0.01
FAULTS = {"loader": "data-loading", "work": "more-work", "hot": "slower-gpu", "host": "slower-gpu"}


@dataclass
class Job:
    data: int
    tensor: int = 1
    pipeline: int = 1
    fault: str = ""
    late: int = 0
    by: float = 0.3  # the late rank's extra time, as a share of its kernels'
    seed: int = 0

    @property
    def size(self):
        return self.data * self.tensor * self.pipeline

    def place(self, rank):
        """Its stage, its replica, and its place in its tensor-parallel group."""
        stage, within = divmod(rank, self.data * self.tensor)
        return stage, *divmod(within, self.tensor)

    def late_ranks(self):
        if self.fault != "host":
            return [self.late] if self.fault else []
        first = self.late // RANKS_A_HOST * RANKS_A_HOST
        return list(range(first, min(first + RANKS_A_HOST, self.size)))


def own_times(job, chance):
    """For each rank, the time of a step's kernels and the idle time that its host causes."""
    stages = [1 + chance.uniform(-STAGE_SPREAD, STAGE_SPREAD) for _ in range(job.pipeline)]
    times = [
        [STEP_NS * stages[job.place(rank)[0]] * chance.gauss(1, GPU_SPREAD), STEP_NS * 0.02]
        for rank in range(job.size)
    ]
    for rank in job.late_ranks():
        times[rank][job.fault == "loader"] += job.by * STEP_NS
    return times


def wall_ns(job, times, chance):
    wall = 0
    for _ in range(STEPS):
        own = [sum(time) * chance.gauss(1, JITTER) for time in times]
        groups = [max(own[at : at + job.tensor]) for at in range(0, job.size, job.tensor)]
        replicas = (groups[replica :: job.data] for replica in range(job.data))
        wall += max((sum(r) + (MICRO_BATCHES - 1) * max(r)) / MICRO_BATCHES for r in replicas)
    return wall + STEPS * TRANSFER_NS


def memberships(job, rank):
    stage, replica, part = job.place(rank)
    groups = [
        (job.data, replica, stage * job.tensor + part, STEPS),
        (job.tensor, part, rank // job.tensor, STEPS * 48),
        (job.pipeline, stage, rank % (job.data * job.tensor), 0),
    ]
    return [
        {
            "id": (job.seed * 3 + kind + 1) * 10**5 + number,
            "size": size,
            "rank": own,
            "calls": calls,
        }
        for kind, (size, own, number, calls) in enumerate(groups)
        if size > 1
    ]


def collectives(groups, exposed_ns):
    return [
        {
            "communicator": group["id"],
            "size": group["size"],
            "kind": "all-reduce" if group["calls"] else "receive",
            "from_bytes": 1 << 26,
            "members": 1,
            "calls": STEPS,
            "bytes": STEPS << 26,
            "launches": STEPS,
            "launched_bytes": STEPS << 26,
            "gpu_ns": exposed_ns // len(groups),
            "shortest_ns": int(TRANSFER_NS / len(groups)),
        }
        for group in groups
    ]


def communication(job, rank, time, wall, chance):
    fault = job.fault if rank in job.late_ranks() else ""
    compute = int(STEPS * time[0] * chance.gauss(1, ERROR))
    host = int(max(STEPS * time[1] + wall * chance.gauss(0, ERROR / 2), 0))
    exposed = int(max(wall - compute - host, 0))
    stage = job.place(rank)[0]
    is_hot = fault in ("hot", "host")
    site = {"library": "", "python_file": "/srv/train.py", "python_line": 11}
    return {
        "steady_ns": int(wall),
        "steps": STEPS,
        "compute_ns": compute,
        "host_ns": host,
        "exposed_ns": exposed,
        "communicates": True,
        "blocks": int(BLOCKS * (1 + job.by * (fault == "work"))),
        "role": (stage > 0) + 2 * (stage < job.pipeline - 1),
        "exposed_by_time": [int(100 * exposed / wall)] * 32,
        "communicators": memberships(job, rank),
        "delays": [{"id": 11, "cause": "data-loading", "ns": host, "site": site}],
        "speed": {
            "bus": f"0000:{rank % RANKS_A_HOST:02x}:00.0",
            "megahertz": int(1980 / (1 + job.by * is_hot) * chance.gauss(1, GPU_SPREAD)),
            "held_by_heat": float(is_hot),
        },
    }


def reports(job):
    chance = random.Random(job.seed)
    times = own_times(job, chance)
    wall = wall_ns(job, times, chance)
    for rank, time in enumerate(times):
        own = communication(job, rank, time, wall, chance)
        process = {"program": "train", "host": f"node{rank // RANKS_A_HOST}", "rank": rank}
        yield {
            "format": 1,
            "complete": True,
            "process": process | {"pid": 1000 * job.seed + rank, "started": job.seed},
            "launches": 1000,
            "communication": own,
            "collectives": collectives(own["communicators"], own["exposed_ns"]),
            "findings": [],
            "kernels": [],
            "streams": [],
        }


def write(folder, all_reports):
    Path(folder).mkdir(parents=True, exist_ok=True)
    first = len(list(Path(folder).iterdir()))
    for number, report in enumerate(all_reports, first):
        Path(folder, f"{number}.json").write_text(json.dumps(report, separators=(",", ":")))
