"""Stream scripts live under the shim: it warns where more connections really are faster."""

import json
import random
import re
import statistics
import tempfile
from functools import partial
from pathlib import Path

from stream_scripts import random_script

TRACES = Path(__file__).parent / "../data/traces"
# Speed-ups from more connections.
LOSS, EVEN = 1.2, 1.02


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


def wall_times(text):
    return [int(us) for us in re.findall(r"wall_us=(\d+)", text)]


def play_three_ways(runner, scripts):
    """For each script: without timing, with it, and without it again."""
    untimed = {"WARPLINT_TIMING": "0"}
    player = [runner.program("player"), "--wait"]
    plays = [([*player, script], way) for script in scripts for way in (untimed, {}, untimed)]
    batches = [plays[first : first + 24] for first in range(0, len(plays), 24)]
    results = []
    for batch in batches:
        results += runner.in_turn(batch)
        print(f"{'':8}streams/scripts: {len(results)} of {len(plays)} plays are done", flush=True)
    return results[0::3], results[1::3], results[2::3]


def plain_times(runner, scripts):
    """At 8 connections, and at 32."""
    command = [runner.program("player"), *scripts]
    ways = ({}, {"CUDA_DEVICE_MAX_CONNECTIONS": "32"})
    return [wall_times(runner.run(command, shim=False, **way).stdout) for way in ways]


def is_wrong(speed_up, is_warned):
    return speed_up < EVEN if is_warned else speed_up > LOSS


def true_speed_up(runner, script, speed_up, is_warned):
    """One delay of the host can make a short script look like a loss, so a dispute is timed again."""
    if not is_wrong(speed_up, is_warned):
        return speed_up
    at_8, at_32 = map(statistics.median, plain_times(runner, [script] * 5))
    return at_8 / at_32


def check_verdicts(runner, scripts, speed_ups, runs):
    warned = [bool(run.findings("queue-oversubscription")) for run in runs]
    speed_ups = map(partial(true_speed_up, runner), scripts, speed_ups, warned)
    rows = list(zip((script.name for script in scripts), speed_ups, warned, strict=True))
    losses, even = [row for row in rows if row[1] > LOSS], [row for row in rows if row[1] < EVEN]
    wrong = [row for row in rows if is_wrong(*row[1:])]
    assert not wrong, wrong
    return f"{len(rows)} scripts: warns on all {len(losses)} losses, and none of {len(even)} even"


def slowed_call(script, *lines):
    """The call of a script that timing made the longest, from the lines of its three plays."""
    calls = [re.findall(r"\| ([^|]*)=(\d+)", line) for line in lines]
    added, number, call = max(
        (int(timed) - (int(a) + int(b)) // 2, number, call)
        for number, ((call, a), (_, timed), (_, b)) in enumerate(zip(*calls, strict=True), 1)
    )
    plays = ", ".join(line.partition("|")[0].strip("# \n") for line in lines)
    return f"in {script.name}, call {number} ({call}) took {added} us longer ({plays})"


def check_wall_times(scripts, lines):
    """The noise is the difference between a script's two runs without timing."""
    before, timed, after = (wall_times("".join(way)) for way in lines)
    noise = [abs(a - b) for a, b in zip(before, after, strict=True)]
    added = [t - (a + b) / 2 for a, t, b in zip(before, timed, after, strict=True)]
    words = "timing adds a median {:.0f} us, at most {:.0f}; twin runs differ by {:.0f}, and {:.0f}"
    words = words.format(*(of(side) for side in (added, noise) for of in (statistics.median, max)))
    worst = added.index(max(added))
    words += "; " + slowed_call(scripts[worst], *(way[worst] for way in lines))
    # Four standard deviations of `added`, if timing cost nothing. The largest of them has about 2.5.
    limit = 4 * (0.75 * statistics.fmean(us * us for us in noise)) ** 0.5
    assert max(added) < limit and statistics.median(added) < statistics.median(before) * 0.03, words
    return words


def test_scripts(runner, keep):
    with tempfile.TemporaryDirectory() as folder:
        scripts = all_scripts(Path(folder))
        at_8, at_32 = plain_times(runner, scripts)
        print(f"{'':8}streams/scripts: the plain runs are done", flush=True)
        ways = play_three_ways(runner, scripts)
        lines = [[line for line, _ in way] for way in ways]
        times = [wall_times("".join(way)) for way in lines]
        runs = [run for _, run in ways[1]]
        form = "script {} at_8 {} at_32 {} untimed {} timed {} untimed {}\n"
        for run, *row in zip(runs, scripts, at_8, at_32, *times, strict=True):
            run.stdout += form.format(*row)
            keep(run)
        speed_ups = [slow / fast for slow, fast in zip(at_8, at_32, strict=True)]
        verdicts = check_verdicts(runner, scripts, speed_ups, runs)
    return f"{verdicts}; {check_wall_times(scripts, lines)}"


def test_cure(runner, keep):
    """The count that the warning names does cure it, and `tune` finds that too."""
    lines = [f"create {s} 1 0" for s in range(1, 13)]
    lines += [f"kernel {s} 100000" for s in range(1, 13) for _ in range(3)]
    with tempfile.NamedTemporaryFile("w") as script:
        print("kernel 0 0", "devsync", *lines, sep="\n", file=script, flush=True)
        player = [runner.program("player"), script.name]
        slow = runner.run(player)
        keep(slow)
        count = re.search(r"CONNECTIONS=(\d+)", slow.findings("queue-oversubscription")[0]["fix"])[
            1
        ]
        cured = runner.run(player, CUDA_DEVICE_MAX_CONNECTIONS=count)
        keep(cured)
        tune = [runner.build / "warplint", "tune", "--format=json", "--runs=5"]
        tuned = runner.run([*tune, f"--connections={count}", "--", *player], shim=False)
    speed_up = wall_times(slow.stdout)[0] / wall_times(cured.stdout)[0]
    assert speed_up > 1.5 and not cured.findings("queue-oversubscription"), (count, speed_up)
    assert json.loads(tuned.stdout)["best"] == int(count), tuned.stdout
    return f"{count} connections are {speed_up:.2f} times as fast, and tune agrees"


def tests():
    return {"streams/scripts": test_scripts, "streams/cure": test_cure}
