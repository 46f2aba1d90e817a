"""Times `warplint top` in tmux on 1,000 ranks, whose reports change every two seconds.

Each report is that of bench_merge.py, with as many periods as a process keeps. A time runs from
before tmux is told of a key or a new size until its screen shows the result, so it includes two or
more runs of tmux itself. A new view is timed by the CPU time of the thread that draws it.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import made_job

sys.path.append(str(Path(__file__).parents[1] / "merge"))
import bench_merge

RANKS, PERIODS, TURNS = 1000, 192, 100
OWN_FINDINGS = 10
# tmux holds back a new size that comes within 250 ms of the last.
PAUSE = 0.3


def write_ranks(folder):
    recorded = json.loads(bench_merge.full_sized_report({}, random.Random(0)))
    for finding in recorded["findings"][:OWN_FINDINGS]:
        finding["owner"] = None
    folder.mkdir()
    for number in range(RANKS):
        rank = made_job.USUAL | {"busy": 20 + number * 7 % 60, "stall": 1 + number % 20}
        report = made_job.report(number, rank | {"host": f"node{number // 8}"})
        report["time"]["periods"] = made_job.periods(rank, int(time.time()), PERIODS)
        made_job.save(folder, number, json.dumps(recorded | report | lists_of(recorded)))
    os.sync()
    print(f"each report is {(folder / 'warplint-0.json').stat().st_size // 1000} kB")


def lists_of(report):
    return {name: report[name] for name in ("findings", "kernels", "streams")}


def keep_changing(folder, has_ended):
    """A new date has the file read again, and leaves the cores to what is being measured."""
    while not has_ended.wait(2):
        for path in folder.iterdir():
            path.touch()


class Terminal:
    def __init__(self, socket, command):
        self.socket = socket
        self.tmux("new-session", "-d", "-x", "120", "-y", "50", f"exec {command}")
        self.pid = int(self.tmux("display", "-p", "#{pane_pid}"))

    def tmux(self, *words):
        command = ["tmux", "-S", self.socket, "-f", "/dev/null", *words]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def seconds_until(self, text, *words):
        start = time.monotonic()
        self.tmux(*words)
        while text not in self.tmux("capture-pane", "-p"):
            assert time.monotonic() - start < 120, f"never saw {text}"
        return time.monotonic() - start

    def cpu_seconds(self, threads):
        paths = Path(f"/proc/{self.pid}/task").glob(f"{threads}/schedstat")
        return sum(int(path.read_text().split()[0]) for path in paths) / 1e9


def time_turns(terminal, name, *actions):
    times = []
    for turn in range(TURNS):
        times.append(1000 * terminal.seconds_until(*actions[turn % len(actions)]))
        time.sleep(PAUSE)
    print(f"{name}: median {statistics.median(times):.0f} ms, longest {max(times):.0f} ms")


def time_views(terminal, count=5):
    def title():
        return terminal.tmux("capture-pane", "-p").split("\n")[0]

    start, all_before = time.monotonic(), terminal.cpu_seconds("*")
    most, titles = 0, set()
    while len(titles) <= count:
        before = terminal.cpu_seconds(terminal.pid)
        time.sleep(0.5)
        most = max(most, terminal.cpu_seconds(terminal.pid) - before)
        titles |= set() if " ago" in (line := title()) else {line}
    seconds = time.monotonic() - start
    print(f"drawing a new view: at most {1000 * most:.0f} ms of CPU")
    cores = (terminal.cpu_seconds("*") - all_before) / seconds
    print(f"a new view every {seconds / count:.1f} s, on {cores:.2f} of a core")


def measure(terminal):
    print(f"first view: {terminal.seconds_until('1000 processes', 'display', '-p', ''):.1f} s")
    key = "send-keys"
    time_turns(terminal, "scroll", ("-1000 of 1000", key, "End"), ("state (1-", key, "Home"))
    time_turns(terminal, "sort", ("reversed", key, "r"), ("by state (", key, "r"))
    time_turns(terminal, "open", ("Esc back", key, "Enter"), ("Ranks by", key, "Left"))
    narrow, wide = (("resize-window", "-x", str(x), "-y", "50") for x in (70, 120))
    time_turns(terminal, "resize", ("busy  now", *narrow), ("pid  job", *wide))
    time_views(terminal)
    status = Path(f"/proc/{terminal.pid}/status").read_text()
    print(f"{int(status.split('VmHWM:')[1].split()[0]) // 1024} MiB at most")


def main():
    with tempfile.TemporaryDirectory() as name:
        folder, has_ended = Path(name) / "ranks", threading.Event()
        write_ranks(folder)
        changer = threading.Thread(target=keep_changing, args=(folder, has_ended))
        terminal = Terminal(f"{name}/tmux", f"{Path(sys.argv[1]).resolve()} top {folder}")
        changer.start()
        try:
            measure(terminal)
        finally:
            has_ended.set()
            changer.join()
            terminal.tmux("kill-server")


if __name__ == "__main__":
    main()
