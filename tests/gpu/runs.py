"""Runs a program on the GPU, plainly or under the shim and CUPTI, and gathers what each said."""

import json
import os
import subprocess
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path


class Skipped(Exception):
    pass


@dataclass
class Run:
    stdout: str
    stderr: str
    report: dict | None = None
    direct: Counter = field(default_factory=Counter)
    in_graphs: Counter = field(default_factory=Counter)
    gpu_ns: Counter = field(default_factory=Counter)

    def printed(self, key):
        return [line.split()[1] for line in self.stdout.splitlines() if line.startswith(key + " ")]

    def findings(self, rule=None, severities=("warning", "error")):
        return [
            finding
            for finding in self.report["findings"]
            if finding["severity"] in severities and rule in (None, finding["rule"])
        ]


def read_oracle(folder, outcome):
    for path in folder.glob("oracle.*"):
        for line in path.read_text().splitlines():
            direct, in_graphs, ns, symbol = line.split(" ", 3)
            outcome.direct[symbol] += int(direct)
            outcome.in_graphs[symbol] += int(in_graphs)
            outcome.gpu_ns[symbol] += int(ns)


@dataclass
class Runner:
    build: Path

    @property
    def shim(self):
        return str(self.build / "libwarplint.so")

    def program(self, name):
        path = self.build / "kernels" / name
        if "-12" in name and not path.exists():
            raise Skipped("no CUDA 12 compiler")
        return str(path)

    def run(self, command, shim=True, cupti=False, merged=False, **variables):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            env = {**os.environ, **variables, "TORCHINDUCTOR_COMPILE_THREADS": "1"}
            if shim:
                env |= {"LD_PRELOAD": self.shim, "WARPLINT_DIR": name}
            if cupti:
                env["CUDA_INJECTION64_PATH"] = self.program("liboracle.so")
                env["ORACLE_FILE"] = str(folder / "oracle")
            done = subprocess.run(
                command, check=False, env=env, capture_output=True, text=True, timeout=600
            )
            if "ModuleNotFoundError" in done.stderr:
                raise Skipped(done.stderr.splitlines()[-1])
            assert done.returncode == 0, f"exit status {done.returncode}\n{done.stderr[-3000:]}"
            outcome = Run(done.stdout, done.stderr)
            reports = [json.loads(path.read_text()) for path in folder.glob("*.json")]
            assert all(report["complete"] for report in reports), "a report is incomplete"
            assert bool(reports) == shim, f"{len(reports)} reports"
            outcome.report = max(reports, key=lambda report: report["launches"], default=None)
            if merged:
                report = [self.build / "warplint", "report", "--format=json", name]
                outcome.report = json.loads(subprocess.check_output(report))
            read_oracle(folder, outcome)
            return outcome
