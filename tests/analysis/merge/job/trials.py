"""Counts how often a planted straggler is named, and how often a healthy job is accused.

Usage: trials.py WARPLINT made|fake JOBS MOST_RANKS. It runs that many jobs of each sort, either as
made-up reports or as processes on the fake driver, and fails under 95% named or over 1% accused.
A straggler counts as named only with exactly its ranks, and with its cause.
"""

import json
import math
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

import made_job

WARPLINT = Path(sys.argv[1]).resolve()
SCRIPT = Path(__file__).resolve().parents[3] / "hosts/ranks.py"
FAKE_FAULTS = {"sleep": "code", "work": "more-work", "hot": "slower-gpu"}


def choose_job(seed, most_ranks, faults):
    """Sizes are spread evenly on a logarithmic scale, and the first job is of the largest."""
    chance = random.Random(seed + 10**6 * bool(faults))
    size = (
        round(math.exp(chance.uniform(math.log(2), math.log(most_ranks)))) if seed else most_ranks
    )
    tensor = chance.choice([n for n in (1, 2, 4, 8) if n <= size])
    pipeline = chance.choice([n for n in (1, 2, 4, 8) if n * tensor <= size])
    job = made_job.Job(max(size // tensor // pipeline, 1), tensor, pipeline, seed=seed)
    if faults:
        job.fault = chance.choice([f for f in faults if f != "host" or job.size >= 16])
        job.late, job.by = chance.randrange(job.size), round(chance.uniform(0.2, 1), 2)
    return job


def run_fake(job, folder):
    """Every other job has the usual shim, which sees only NCCL's kernels."""
    words = [
        f"{name}={getattr(job, name)}" for name in ("data", "tensor", "pipeline", "late", "by")
    ]
    libraries = f"{WARPLINT.parent}/tests:{WARPLINT.parent}/tests/nvml"
    command = [
        sys.executable,
        "-B",
        SCRIPT,
        *words,
        f"fault={job.fault}",
        "micros=60000",
        "steps=20",
    ]
    subprocess.run(
        [WARPLINT, "run", "--dir", folder, "--", *command],
        env=os.environ | {"LD_LIBRARY_PATH": libraries},
        check=True,
        capture_output=True,
    )


def stragglers_of(job, is_fake):
    with tempfile.TemporaryDirectory() as folder:
        if is_fake:
            run_fake(job, folder)
        else:
            made_job.write(folder, made_job.reports(job))
        merged = subprocess.check_output([WARPLINT, "report", "--format=json", folder])
    findings = json.loads(merged)["findings"]
    return [(f["ranks"], f["cause"]) for f in findings if f["rule"] == "straggler"]


def answer_for(job, faults):
    late = job.late_ranks()
    ranks = "-".join(str(rank) for rank in sorted({*late[:1], *late[-1:]}))
    return [(ranks, faults[job.fault])] if late else []


def count_wrong(count, most_ranks, faults, is_fake):
    wrong = 0
    for seed in range(count):
        job = choose_job(seed, most_ranks, faults)
        found = stragglers_of(job, is_fake)
        if found != answer_for(job, faults):
            wrong += 1
            print(f"{job}: {found}", flush=True)
    return wrong


def main():
    is_fake, count, most_ranks = sys.argv[2] == "fake", int(sys.argv[3]), int(sys.argv[4])
    missed = count_wrong(count, most_ranks, FAKE_FAULTS if is_fake else made_job.FAULTS, is_fake)
    accused = count_wrong(count, most_ranks, {}, is_fake)
    print(f"{sys.argv[2]}: named {count - missed} of {count}, accused {accused} of {count}")
    sys.exit(missed * 20 > count or accused * 100 > count)


main()
