"""Turns runs of the GPU suite into the recordings that `make test` plays, with their true answers.

WARPLINT_RECORD=1 python3 tests/gpu/suite.py --keep runs.json 'steps/*' 'time/*' 'waste/*' 'starved/*'
python3 tests/gpu/keep_recordings.py tests/data/recordings runs.json
"""

import gzip
import json
import re
import sys
from collections import defaultdict
from pathlib import Path

from runs import Run
from step_tests import HOSTS, SHAPES
from time_tests import CAUSES
from waste_tests import LOOPS

STARVED = ("rare_dump", "compile_shapes", "generate_filter")
# The answer for the first warning: a rule, "none", or "-" if the program is not about that.
KEPT = (
    {f"steps/{name}": "-" for name in SHAPES}
    | {f"steps/{name}": rule or "none" for name, rule in HOSTS.items()}
    | {f"time/account/{name}": "-" for name in ("many_streams", "graph", "copies", "sweep-ahead")}
    | {f"time/quiet/{name}": "none" for name in ("harmless_sync", "server.py")}
    | {
        f"time/cause/{name}": CAUSES[name]
        for name in ("step_upload.py", "batch_of_1.py", "checkpoint.py", "round_trip.py")
    }
    | {f"starved/other/{name}.py": "gpu-starved" for name in STARVED}
    | {"starved/twin/ema_loop.py": "launch-bound"}
    | {
        f"waste/{name}": rule
        for rule, names in LOOPS.items()
        for name in names.split()
        if name in ("compiling", "pool", "tiny_memsets", "queue", "managed", "pageable", "sgemm")
    }
)


def without_folders(recording):
    """Of a path, only a package's part matters to the rules."""
    recording = re.sub(r"/\S*/site-packages/", "site-packages:", recording)
    recording = re.sub(r"(?<![\w:.+-])/[\w./+-]*/", "/app/", recording)
    return recording.replace("site-packages:", "/site-packages/")


def answers(run, fixed=None):
    """CUPTI's wall and busy time, the program's own step, and the gain of its fix, in microseconds."""
    is_traced = run.timeline["wall_ns"]
    times = [run.timeline[key] / 1000 if is_traced else 0 for key in ("wall_ns", "busy_ns")]
    step = float(run.printed("step_us")[0]) if run.printed("step_us") else 0
    gain = float(run.printed("time_us")[0]) - float(fixed.printed("time_us")[0]) if fixed else 0
    return [round(figure) for figure in (*times, step, gain)]


def main(folder, *files):
    runs = defaultdict(list)
    for row in (row for file in files for row in json.loads(Path(file).read_text())):
        runs[row.pop("test")].append(Run(**row | {"timeline": defaultdict(int, row["timeline"])}))
    lines = [
        "# name, CUPTI's wall and busy time, step and gain in us (0: not known), first warning"
    ]
    for test, rule in KEPT.items():
        name = test.replace("/", "-").removeprefix("time-").removesuffix(".py")
        text = without_folders(runs[test][0].recording)
        Path(folder, f"{name}.gz").write_bytes(gzip.compress(text.encode(), mtime=0))
        lines.append("\t".join(map(str, (name, *answers(*runs[test]), rule))))
    Path(folder, "answers.tsv").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
