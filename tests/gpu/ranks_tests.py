"""`run`, `report` and `diff` on a GPU. Processes share it, so every sampled time is noisy."""

import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from workloads import command_for

HERE = Path(__file__).resolve().parent
REPEATS = 10
POLYNOMIAL = """
__global__ void polynomial(float *x, int rounds)
{
    float *mine = x + (blockIdx.x * blockDim.x + threadIdx.x) * TERMS, terms[TERMS];
    for (int i = 0; i < TERMS; i++)
        terms[i] = mine[i];
    while (rounds--)
        for (int i = 0; i < TERMS; i++)
            terms[i] = terms[i] * terms[(i + 1) % TERMS] + 1;
    for (int i = 0; i < TERMS; i++)
        mine[i] = terms[i];
}

int main()
{
    float *x;
    cudaMalloc(&x, sizeof(float) * 8448 * 256 * TERMS);
    for (int i = 0; i < 20; i++)
        polynomial<<<8448, 256>>>(x, 10);
    return cudaDeviceSynchronize();
}
"""


@dataclass
class Desk:
    """The command line, in a folder of its own."""

    warplint: Path
    folder: Path

    def call(self, *words, check=True):
        env = {**os.environ, "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
        done = subprocess.run(
            [self.warplint, *words], cwd=self.folder, env=env, capture_output=True, text=True
        )
        assert not (check and done.returncode), f"status {done.returncode}\n{done.stderr[-2000:]}"
        return done

    def record(self, name, *command, check=True):
        return self.call("run", "--dir", name, "--", *command, check=check)

    def merged(self, name):
        return json.loads(self.call("report", "--format=json", name).stdout)

    def diff(self, old, new):
        done = self.call("diff", "--format=json", old, new, check=False)
        return done.returncode, json.loads(done.stdout)


def test_torchrun(desk):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=4"]
    rendezvous = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    job = ["--rdzv-id=staging-7", HERE / "ranks_job.py"]
    assert desk.record("job", *launcher, *rendezvous, *job, check=False).returncode != 0
    report = desk.merged("job")
    ranks = {p["rank"]: p["complete"] for p in report["processes"] if p["rank"] is not None}
    assert ranks == {0: True, 1: True, 2: True, 3: False}, ranks
    odd = {
        finding["rule"]: finding["site"]["place"] if "site" in finding else finding["message"]
        for finding in report["findings"]
        if finding["ranks"] == "1" and finding["severity"] == "warning"
    }
    waits = [finding for finding in report["findings"] if finding["rule"] == "hidden-sync"]
    assert {"sub-warp-block", "hidden-sync"} <= odd.keys(), (odd, waits)
    return f"only in rank 1: {odd}; only rank 3 is incomplete"


def test_more_registers(desk):
    (desk.folder / "polynomial.cu").write_text(POLYNOMIAL)
    for name, terms in (("lean", 24), ("hungry", 26)):
        build = ["nvcc", "-O2", "-g", "-arch=native", f"-DTERMS={terms}", "-o", "polynomial"]
        subprocess.run([*build, "polynomial.cu"], cwd=desk.folder, check=True)
        desk.record(name, "./polynomial")
    line = POLYNOMIAL[: POLYNOMIAL.index("<<<")].count("\n") + 1
    place = desk.merged("hungry")["kernels"][0]["site"]["place"]
    status, result = desk.diff("lean", "hungry")
    changes = {change["what"]: (change["before"], change["after"]) for change in result["worse"]}
    assert status == 1 and "registers" in changes, result
    assert place.endswith(f"polynomial.cu:{line}"), place
    return f"exit status 1 for {changes}, launched at {place}"


def test_repeats(desk):
    names = [f"run-{i}" for i in range(REPEATS + 1)]
    command = command_for("resnet")
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: desk.record(name, *command), names))
    results = [desk.diff(old, new) for old in names for new in names if old != new]
    differing = [r for status, r in results if status or r["better"] or r["changed"]]
    assert not differing, f"{len(differing)} differ: {json.dumps(differing[0])[:1500]}"
    uncertain = sum(bool(result["uncertain"]) for _, result in results)
    return f"no change in any of {len(results)} pairs; timing flipped a severity in {uncertain}"


def at_a_desk(test, runner, _keep):
    with tempfile.TemporaryDirectory() as folder:
        return test(Desk(runner.build / "warplint", Path(folder)))


def tests():
    named = {"torchrun": test_torchrun, "registers": test_more_registers, "repeats": test_repeats}
    return {f"ranks/{name}": partial(at_a_desk, test) for name, test in named.items()}
