"""Each program in kernels/starved: the first warning says what the host did while the GPU idled."""

import ast
import ctypes
import fcntl
import json
import math
import os
import platform
import re
import struct
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from runs import Skipped, finish

PROGRAMS = Path(__file__).resolve().parents[2] / "kernels/starved"
GAIN_FACTOR = 1.5
SHARE_POINTS = 10
LARGE_SHARE = 10
ENOUGH = 13


@dataclass
class Answer:
    cause: str
    advice: str  # a pattern that the finding's fix must hold, in any case
    may_be_launch_bound: bool = False

    def has_cause(self, finding):
        if finding["rule"] == "launch-bound":
            return self.may_be_launch_bound
        return finding["rule"] == "gpu-starved" and finding.get("cause") == self.cause

    def has_advice(self, finding):
        return bool(re.search(self.advice, finding.get("fix", ""), re.IGNORECASE | re.DOTALL))

    def is_left_in(self, finding):
        """The rest of a step may be launch-bound too, but then it needs another fix."""
        other_launches = finding["rule"] == "launch-bound" and not self.has_advice(finding)
        return self.has_cause(finding) and not other_launches


ON_THE_GPU = r"\b(on|to|onto) the (GPU|device)"
IN_A_PROCESS = r"\b(sub|multi)?process"
SELDOM = r"less (often|frequent)|seldom|rare"
ONE_SHAPE = r"\bpad|bucket"
# All of these must be right.
TWINS = {
    "gc_pauses.py": Answer("garbage-collection", r"gc\.(disable|freeze)"),
    "greedy_thread.py": Answer("gil", IN_A_PROCESS),
    "worker_restart.py": Answer("data-loading", "persistent_workers"),
    "thread_storm.py": Answer("cpu-contention", "set_num_threads|OMP_NUM_THREADS"),
    "ema_loop.py": Answer("code", "foreach", may_be_launch_bound=True),
    "starved_loader.py": Answer("data-loading", "num_workers"),
}
# ENOUGH of these must be right, and all must have the shares that their own timers give.
OTHERS = {
    "trainer_collator.py": Answer("data-loading", "dataloader_num_workers"),
    "trainer_checkpoints.py": Answer("file-io", "save_steps"),
    "trainer_collect.py": Answer(
        "garbage-collection", rf"(?=.*collect).*({SELDOM}|remove|drop|delete)"
    ),
    "lightning_few_workers.py": Answer(
        "data-loading", r"(?=.*num_workers).*\b(more|raise|increase|too few)\b"
    ),
    "lightning_metric.py": Answer("code", ON_THE_GPU),
    "lightning_monitor.py": Answer("gil", IN_A_PROCESS),
    "jax_lengths.py": Answer("compilation", ONE_SHAPE),
    "jax_returns.py": Answer("code", ON_THE_GPU),
    "generate_filter.py": Answer("code", ON_THE_GPU),
    "generate_indexer.py": Answer("gil", IN_A_PROCESS),
    "compile_shapes.py": Answer("compilation", "dynamic"),
    "conv_lengths.py": Answer("library", ONE_SHAPE),
    "crowded_cores.py": Answer("cpu-contention", r"(fewer|too many).*(process|worker)"),
    "rare_dump.py": Answer("file-io", "background|async|(another|separate) thread"),
    "heat_sources.cu": Answer("code", ON_THE_GPU),
}
WAITS_FOR_TURN = r";start \([^;]*harness\.py:"
# For each of OTHERS that has run, the parts of its answer that were wrong.
MISSES = {}


@contextmanager
def turn_for(runner, name):
    """A Python program takes the lock itself, once it has imported."""
    with open(runner.build / "gpu.lock", "a") as lock:
        if not name.endswith(".py"):
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def command_for(runner, name):
    if name.endswith(".py"):
        return [sys.executable, PROGRAMS / name]
    return [runner.program(f"starved/{Path(name).stem}")]


def report(runner, folder, form):
    command = [runner.build / "warplint", "report", f"--format={form}", folder]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert not done.returncode, done.stderr
    return done.stdout


def run_form(runner, name, form):
    """With its merged report. Both forms of OTHERS run under CUPTI, so that their times compare."""
    with tempfile.TemporaryDirectory() as folder:
        how, gaps = {"GPU_LOCK": str(runner.build / "gpu.lock")}, Path(folder, "gaps")
        if name in OTHERS:
            how |= {"cupti": True, "ORACLE_TIMELINE": "1", "ORACLE_GAPS": str(gaps)}
        with turn_for(runner, name):
            run = finish(runner.start([*command_for(runner, name), form], folder, **how), folder)
        run.report = json.loads(report(runner, folder, "json"))
        run.folded = report(runner, folder, "folded")
        if name in OTHERS and form == "faulty":
            run.timer_shares = timer_shares(run, gaps.read_text())
        return run


def function_of(frame):
    """Without its place, its class, and the parameters that a C++ name has."""
    return re.split(r"\.|::", frame.partition("(")[0].strip())[-1]


def blamed_in(name):
    """The marked line, and the name and the lines of the innermost function that holds it."""
    source = (PROGRAMS / name).read_text()
    lines = dict(enumerate(source.splitlines(), 1))
    (blame,) = (n for n, line in lines.items() if line.endswith(("# blame", "// blame")))
    if name.endswith(".cu"):
        first = max(n for n, line in lines.items() if n < blame and line == "{") - 1
        last = min(n for n, line in lines.items() if n > blame and line == "}")
        return blame, re.findall(r"(\w+)\(", lines[first])[-1], range(first, last + 1)
    functions = (node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.FunctionDef))
    holders = (node for node in functions if node.lineno <= blame <= node.end_lineno)
    holder = max(holders, key=lambda node: node.lineno)
    return blame, holder.name, range(holder.lineno, holder.end_lineno + 1)


def place_of(finding):
    site = finding.get("site", {})
    kind = "python" if site.get("python_file") else "source"
    return Path(site.get(f"{kind}_file", "nowhere")).name, site.get(f"{kind}_line")


def has_line(name, finding):
    """The message may name a second place, such as the line that holds the GIL."""
    blame, function, lines = blamed_in(name)
    if re.search(rf"\b{re.escape(name)}:{blame}\b", finding["message"]):
        return True
    file, line = place_of(finding)
    named = function_of(finding.get("site", {}).get("python_function") or "")
    in_function = line in lines and (named == function or name.endswith(".cu"))
    return file == name and (line == blame or in_function)


def judge_warning(name, faulty, fixed):
    """The parts of the answer that are wrong, and the figures."""
    answer = (TWINS | OTHERS)[name]
    faulty_ms, fixed_ms = (float(run.printed("time_us")[0]) / 1e3 for run in (faulty, fixed))
    gained_ms = faulty_ms - fixed_ms
    times = f"the fix gains {gained_ms:.0f} ms of {faulty_ms:.0f}"
    if not faulty.findings():
        return ["warning"], f"no warning; {times}"
    first = faulty.findings()[0]
    promised_ms = first.get("gain_ns", 0) / 1e6
    checks = {
        "cause": answer.has_cause(first),
        "line": has_line(name, first),
        "advice": answer.has_advice(first),
        "gain": 0 < gained_ms / GAIN_FACTOR <= promised_ms <= gained_ms * GAIN_FACTOR,
        "fixed form": not any(map(answer.is_left_in, fixed.findings())),
    }
    kind = "/".join(filter(None, (first["rule"], first.get("cause"))))
    file, line = place_of(first)
    words = f"{kind} at {file}:{line} promises {promised_ms:.0f} ms; {times}"
    if not checks["advice"]:
        words += f"; it advises {first.get('fix')!r}"
    return [part for part, is_right in checks.items() if not is_right], words


def folded_shares(folded):
    """Each function's percentage of idle time, with that of what it calls."""
    ours, idle_ns = Counter(), 0
    for line in folded.splitlines():
        stack, _, ns = line.rpartition(" ")
        state, *frames = stack.split(";")
        if state == "idle" and not re.search(WAITS_FOR_TURN, stack):
            idle_ns += int(ns)
            ours.update(dict.fromkeys(map(function_of, frames), int(ns)))
    return {function: 100 * ns / idle_ns for function, ns in ours.items() if ns}


def clipped(gaps, began, ended):
    return [(max(a, began), min(b, ended)) for a, b in gaps if a < ended and b > began]


def length(gaps):
    return sum(b - a for a, b in gaps)


def timer_shares(run, gap_lines):
    """Each timed function's percentage of the gaps in CUPTI's timeline, with start-up and without."""
    gaps = [tuple(map(float, line.split())) for line in gap_lines.splitlines()]
    loop = re.search(r"^time_us \S+ from (\S+) to (\S+)$", run.stdout, re.MULTILINE).groups()
    windows = {"run": (run.printed("turn_from")[0], math.inf), "loop": loop}
    shares = {}
    for window, ends in windows.items():
        idle, shares[window] = clipped(gaps, *map(float, ends)), Counter()
        whole = length(idle)
        assert whole, f"CUPTI saw no idle time in the {window}"
        for function, *span in (span.split(",") for span in run.printed("span")):
            shares[window][function] += 100 * length(clipped(idle, *map(float, span))) / whole
    return shares


def judge_shares(run):
    """A profile may cover start-up or leave it out, but must do the same for every function."""
    ours, windows = folded_shares(run.folded), run.timer_shares
    agree = any(
        max(theirs.values(), default=0) >= LARGE_SHARE
        and all(abs(ours.get(name, 0) - share) <= SHARE_POINTS for name, share in theirs.items())
        for theirs in windows.values()
    )
    words = ", ".join(
        f"{name} {ours.get(name, 0):.0f}% (timer {share:.0f}%, in the loop {windows['loop'][name]:.0f}%)"
        for name, share in windows["run"].items()
    )
    return agree, words or "no timer ran"


def allows_native_stacks():
    """Whether the kernel lets this thread sample itself, by the software clock and in user mode."""
    perf_event_open = {"x86_64": 298, "aarch64": 241}[platform.machine()]
    software, size, cpu_clock, period_ns, disabled_and_user_only = 1, 64, 0, 10**6, 0b1100001
    event = struct.pack("IIQQ16xQ16x", software, size, cpu_clock, period_ns, disabled_and_user_only)
    descriptor = ctypes.CDLL(None).syscall(perf_event_open, event, 0, -1, -1, ctypes.c_ulong(0))
    if descriptor >= 0:
        os.close(descriptor)
    return descriptor >= 0


def run_forms(runner, name, keep):
    with ThreadPoolExecutor(2) as pool:
        runs = list(pool.map(partial(run_form, runner, name), ("faulty", "fixed")))
    for run in runs:
        keep(run)
    return runs


def verdict(misses):
    return f"WRONG {', '.join(misses)}" if misses else "right"


def test_twin(name, runner, keep):
    misses, words = judge_warning(name, *run_forms(runner, name, keep))
    assert not misses, f"{verdict(misses)}: {words}"
    return words


def judge_other(name, runner, keep):
    # One that crashes is a miss, and is not run again.
    MISSES[name] = ["run"]
    try:
        faulty, fixed = run_forms(runner, name, keep)
    except Skipped:
        del MISSES[name]
        raise
    MISSES[name], warning = judge_warning(name, faulty, fixed)
    agree, shares = judge_shares(faulty)
    return agree, f"{verdict(MISSES[name])}: {warning}; {shares}"


def test_other(name, runner, keep):
    """Only wrong shares fail here. A wrong warning counts against `test_enough`."""
    agree, words = judge_other(name, runner, keep)
    if not agree and name.endswith(".cu") and not allows_native_stacks():
        raise Skipped(f"the kernel refuses perf_event_open; {words}")
    assert agree, f"the shares differ; {words}"
    return words


def test_enough(runner, keep):
    with ThreadPoolExecutor(len(OTHERS)) as pool:
        list(pool.map(partial(judge_other, runner=runner, keep=keep), OTHERS.keys() - MISSES))
    wrong = {name: misses for name, misses in MISSES.items() if misses}
    words = f"{len(OTHERS) - len(wrong)} of {len(OTHERS)} are right; wrong: {wrong or 'none'}"
    assert len(OTHERS) - len(wrong) >= ENOUGH, words
    return words


def program_tests():
    return {f"starved/twin/{name}": partial(test_twin, name) for name in TWINS} | {
        f"starved/other/{name}": partial(test_other, name) for name in OTHERS
    }


def tally_tests():
    """After `program_tests`, whose results `test_enough` takes over."""
    return {"starved/enough": test_enough}
