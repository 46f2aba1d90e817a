"""Runs a program on the GPU, plainly or under the shim and CUPTI, and gathers what each said."""

import json
import os
import subprocess
import tempfile
import time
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
    gate: int | None = None  # of a merged report: the exit status of --fail-on error
    direct: Counter = field(default_factory=Counter)
    in_graphs: Counter = field(default_factory=Counter)
    gpu_ns: Counter = field(default_factory=Counter)
    graph_gpu_ns: Counter = field(default_factory=Counter)
    timeline: Counter = field(default_factory=Counter)
    recording: str = ""  # with WARPLINT_RECORD=1
    folded: str = ""  # the report as folded stacks
    timer_shares: dict = field(default_factory=dict)  # see starved_tests.py

    def printed(self, key):
        return [line.split()[1] for line in self.stdout.splitlines() if line.split()[:1] == [key]]

    def findings(self, rule=None, severities=("warning", "error")):
        return [
            finding
            for finding in self.report["findings"]
            if finding["severity"] in severities and rule in (None, finding["rule"])
        ]


def read_oracle(folder, outcome):
    for path in folder.glob("oracle.*"):
        timeline, *kernels = path.read_text().splitlines()
        names = ("wall_ns", "busy_ns", "graph_ns")
        outcome.timeline.update(dict(zip(names, map(int, timeline.split()), strict=True)))
        for line in kernels:
            direct, in_graphs, ns, graph_ns, symbol = line.split(" ", 4)
            outcome.direct[symbol] += int(direct)
            outcome.in_graphs[symbol] += int(in_graphs)
            outcome.gpu_ns[symbol] += int(ns)
            outcome.graph_gpu_ns[symbol] += int(graph_ns)


def finish(process, folder, shim=True, may_die=False):
    try:
        outcome = Run(*process.communicate(timeout=600))
    finally:
        process.kill()
    if "ModuleNotFoundError" in outcome.stderr:
        raise Skipped(outcome.stderr.splitlines()[-1])
    assert may_die or not process.returncode, (
        f"exit status {process.returncode}\n{outcome.stdout[-500:]}{outcome.stderr[-1500:]}"
    )
    reports = [json.loads(path.read_text()) for path in Path(folder).glob("*.json")]
    assert may_die or all(report["complete"] for report in reports), "a report is incomplete"
    assert bool(reports) == shim, f"{len(reports)} reports"
    outcome.report = max(reports, key=lambda report: report["launches"], default=None)
    read_oracle(Path(folder), outcome)
    recordings = (path.read_text() for path in Path(folder).glob("*.recording"))
    outcome.recording = max(recordings, key=len, default="")
    return outcome


def next_line(process, folder, shim):
    """If the process has ended instead, `finish` says why."""
    line = process.stdout.readline()
    assert line, finish(process, folder, shim)
    return line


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

    def start(self, command, folder, shim=True, cupti=False, **variables):
        env = {**os.environ, **variables, "TORCHINDUCTOR_COMPILE_THREADS": "1"}
        # A cache that another run has filled would spare this one its autotuning.
        env |= {"TORCHINDUCTOR_CACHE_DIR": f"{folder}/cache", "TRITON_CACHE_DIR": f"{folder}/cache"}
        # Where Python's packages come without bytecode, each process would compile them again.
        if env.pop("PYTHONDONTWRITEBYTECODE", None):
            env["PYTHONPYCACHEPREFIX"] = str(self.build / "bytecode")
        if shim:
            env |= {"LD_PRELOAD": variables.get("LD_PRELOAD", self.shim), "WARPLINT_DIR": folder}
        if cupti:
            env["CUDA_INJECTION64_PATH"] = self.program("liboracle.so")
            env["ORACLE_FILE"] = f"{folder}/oracle"
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, env=env, text=True, **pipes)

    def in_turn(self, plays):
        """For each (command, variables), the line that it printed in its turn, and its run.

        The processes start side by side, and each prints a line when it is ready. They then work
        one at a time, in order. None exits before the last is done, as that would slow the next.
        """
        with tempfile.TemporaryDirectory() as folder:
            started = []
            for command, way in plays:
                own = tempfile.mkdtemp(dir=folder)
                process = self.start(command, own, GPU_LOCK=f"{own}/lock", **way)
                started.append((process, own, way.get("shim", True)))
            for each in started:
                next_line(*each)
            lines = []
            for process, *rest in started:
                time.sleep(0.03)  # for the last one's window to close
                print(file=process.stdin, flush=True)
                lines.append(next_line(process, *rest))
            for process, *_ in started:
                print(file=process.stdin, flush=True)
            return [(line, finish(*each)) for line, each in zip(lines, started, strict=True)]

    def run(self, command, shim=True, merged=False, may_die=False, **how):
        with tempfile.TemporaryDirectory() as folder:
            outcome = finish(self.start(command, folder, shim, **how), folder, shim, may_die)
            if merged:
                report = [self.build / "warplint", "report", "--format=json", folder]
                done = subprocess.run(
                    [*report, "--fail-on=error"], capture_output=True, check=False
                )
                assert done.returncode in (0, 1), done.stderr
                outcome.report, outcome.gate = json.loads(done.stdout), done.returncode
            return outcome
