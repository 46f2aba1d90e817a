"""Stream scripts live under the shim: it warns where more connections really are faster."""

import random
import re
import statistics
import tempfile
from pathlib import Path

from stream_scripts import random_script

TRACES = Path(__file__).parent / "../data/traces"


def designed_script(seed):
    """A pattern that programs have, at a random size."""
    rng = random.Random(seed)
    streams = range(1, rng.choice((3, 6, 8, 9, 10, 13, 20, 27)) + 1)
    depth, micros = rng.randint(2, 4), rng.choice((150, 400, 1000, 2500))
    kernel = f"kernel {{0}} {micros}"
    each_round = {
        "chains": [[kernel] * depth],
        "rounds": [[kernel]] * depth,
        "timed": [[kernel, "stamp {0} {0}"]],
        "pipeline": [["copy {0}", kernel, "copyout {0}"]],
        "joined": [["wait {0} 99", kernel, kernel, "record {0} {0}"]],
        "cleared": [["memset {0}", kernel, "copydev {0}"]],
    }
    rounds = list(each_round.values())[seed % len(each_round)]
    lines = ["kernel 0 0", "devsync", *(f"create {s} 1 0" for s in streams), "record 1 99"]
    for _ in range(rng.randint(2, 3)):
        lines += [call.format(s) for calls in rounds for s in streams for call in calls]
        lines.append("devsync")
    return "\n".join(lines) + "\n"


def all_scripts(folder):
    rows = (TRACES / "wall-times.tsv").read_text().splitlines()[1:]
    scripts = [TRACES / f"{row.split()[0]}.8.txt" for row in rows]
    fresh = {f"designed-{seed}": designed_script(seed) for seed in range(18)}
    for seed, family in enumerate(("kernels", "events", "memory") * 2):
        fresh[f"random-{seed}"] = random_script(500 + seed, family, 24, 150)
    for name, text in fresh.items():
        scripts.append(folder / f"{name}.txt")
        scripts[-1].write_text(text)
    return scripts


def wall_times(run):
    return [int(us) for us in re.findall(r"wall_us=(\d+)", run.stdout)]


def test_scripts(runner, keep):
    with tempfile.TemporaryDirectory() as folder:
        scripts = all_scripts(Path(folder))
        player = runner.program("player")
        at_8 = wall_times(runner.run([player, *scripts], shim=False))
        at_32 = wall_times(
            runner.run([player, *scripts], shim=False, CUDA_DEVICE_MAX_CONNECTIONS="32")
        )
        runs = [runner.run([player, script]) for script in scripts]
    wrong, slowed, losses, even = [], [], 0, 0
    for script, slow, fast, run in zip(scripts, at_8, at_32, runs, strict=True):
        run.stdout += f"script {script.name} at_8 {slow} at_32 {fast}\n"
        keep(run)
        warned = bool(run.findings("queue-oversubscription"))
        losses += slow / fast > 1.2
        even += slow / fast < 1.02
        if (slow / fast > 1.2 and not warned) or (slow / fast < 1.02 and warned):
            wrong.append((script.name, round(slow / fast, 2), warned))
        slowed.append(wall_times(run)[0] / slow)
    median, worst = statistics.median(slowed), max(slowed)
    words = f"wall time under the shim: median {median:.3f}, worst {worst:.3f} of plain"
    assert not wrong and median < 1.03, f"{wrong}; {words}"
    return (
        f"{len(scripts)} scripts: warns on all {losses} losses, and on none of {even} even; {words}"
    )


def tests():
    return {"streams/scripts": test_scripts}
