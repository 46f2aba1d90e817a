"""`run`, `report` and `diff` on a GPU. The tests run at once, so every sampled time is noisy."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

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
class Bench:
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
        done = self.call("run", "--dir", name, "--", *command, check=check)
        (self.folder / f"{name}.log").write_text(done.stderr)
        return done

    def merged(self, name):
        return json.loads(self.call("report", "--format=json", name).stdout)

    def diff(self, old, new):
        done = self.call("diff", "--format=json", old, new, check=False)
        return done.returncode, json.loads(done.stdout)


def test_torchrun(bench):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=4"]
    rendezvous = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    job = ["--rdzv-id=staging-7", HERE / "fleet_job.py"]
    assert bench.record("job", *launcher, *rendezvous, *job, check=False).returncode != 0
    report = bench.merged("job")
    ranks = {p["rank"]: p["complete"] for p in report["processes"] if p["rank"] is not None}
    assert ranks == {0: True, 1: True, 2: True, 3: False}, ranks
    odd = {
        finding["rule"]: finding["site"]["place"]
        for finding in report["findings"]
        if finding["ranks"] == "1" and finding["severity"] == "warning"
    }
    assert {"sub-warp-block", "hidden-sync"} <= odd.keys(), odd
    return f"only in rank 1: {odd}; only rank 3 is incomplete"


def test_more_registers(bench):
    (bench.folder / "polynomial.cu").write_text(POLYNOMIAL)
    for name, terms in (("lean", 24), ("hungry", 26)):
        build = ["nvcc", "-O2", "-g", "-arch=native", f"-DTERMS={terms}", "-o", "polynomial"]
        subprocess.run([*build, "polynomial.cu"], cwd=bench.folder, check=True)
        bench.record(name, "./polynomial")
    line = POLYNOMIAL[: POLYNOMIAL.index("<<<")].count("\n") + 1
    place = bench.merged("hungry")["kernels"][0]["site"]["place"]
    status, result = bench.diff("lean", "hungry")
    changes = {change["what"]: (change["before"], change["after"]) for change in result["worse"]}
    assert status == 1 and "registers" in changes, result
    assert place.endswith(f"polynomial.cu:{line}"), place
    return f"exit status 1 for {changes}, launched at {place}"


def test_repeats(bench, workload):
    names = [f"{workload}-{i}" for i in range(REPEATS + 1)]
    command = [sys.executable, HERE / "workloads.py", workload]
    with ThreadPoolExecutor(len(names)) as pool:
        list(pool.map(lambda name: bench.record(name, *command), names))
    results = [bench.diff(old, new) for old in names for new in names if old != new]
    differing = [r for status, r in results if status or r["better"] or r["changed"]]
    assert not differing, f"{len(differing)} differ: {json.dumps(differing[0])[:1500]}"
    uncertain = sum(bool(result["uncertain"]) for _, result in results)
    return f"no change in any of {len(results)} pairs; timing flipped a severity in {uncertain}"


def attempt(test, *arguments):
    try:
        passed, words = True, test(*arguments)
    except Exception:
        passed, words = False, traceback.format_exc(limit=-1)[-2500:]
    print(f"{'passed' if passed else 'failed'}  {test.__name__}: {words}", flush=True)
    return passed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--warplint", type=Path, default=Path("build/warplint"))
    parser.add_argument("--keep", type=Path, help="a new folder for the reports and logs")
    parser.add_argument("workloads", nargs="*", default=["resnet"], help="those to repeat")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(arguments.warplint.resolve(), arguments.keep or Path(scratch))
        bench.folder.mkdir(exist_ok=True)
        with ThreadPoolExecutor() as pool:
            others = [pool.submit(attempt, t, bench) for t in (test_torchrun, test_more_registers)]
            outcomes = [attempt(test_repeats, bench, name) for name in arguments.workloads]
            outcomes += [future.result() for future in others]
    print(f"{sum(outcomes)} passed, {outcomes.count(False)} failed")
    return not all(outcomes)


if __name__ == "__main__":
    sys.exit(main())
