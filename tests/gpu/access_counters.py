"""Compares the model of memory accesses with Nsight Compute, on any programs built with -lineinfo.

`record` runs each program under the shim and under ncu, and `score` needs no GPU.
"""

import argparse
import csv
import json
import shlex
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

METRICS = {
    "global": "memory_l2_theoretical_sectors_global",
    "shared": "memory_l1_wavefronts_shared",
}
RULES = {"global": "uncoalesced-access", "shared": "bank-conflict"}


def run_under_ncu(folder, command):
    metrics = ",".join(f"{name},{name}_ideal" for name in METRICS.values())
    options = ["--csv", "--page=raw", "--clock-control=none", "--cache-control=none"]
    options += ["--print-kernel-base=mangled", "--print-units=base", "--kernel-id=:::1"]
    log = f"--log-file={folder / 'ncu.csv'}"
    subprocess.run(
        ["ncu", *options, "--metrics", metrics, log, *command], capture_output=True, check=False
    )


def record(warplint, folder, commands):
    """The shim's runs are timed, so they go one at a time."""
    folders = [folder / "-".join(Path(word).name for word in words) for words in commands]
    for own, words in zip(folders, commands, strict=True):
        own.mkdir(parents=True)
        with (own / "output.txt").open("w") as out:
            subprocess.run(
                [warplint, "run", "--dir", own, "--", *words], stdout=out, stderr=out, check=False
            )
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(run_under_ncu, folders, commands))


def dim(words):
    return [int(word) for word in words.strip("()").split(",")]


def pairs_in(warplint, folder):
    """The first launch of each kernel, if it is also the one whose arguments were modelled."""
    report = json.loads(subprocess.check_output([warplint, "report", "--format=json", folder]))
    lines = (folder / "ncu.csv").read_text().splitlines()
    rows = csv.DictReader(line for line in lines if line.startswith('"'))
    counted = {row["Kernel Name"]: row for row in rows if row["ID"]}
    for kernel in report["kernels"]:
        row = counted.get(kernel.get("symbol"))
        found = [one for one in report["findings"] if one.get("symbol") == kernel.get("symbol")]
        for one in kernel.get("configurations", []) if row else []:
            grids = [example["grid"] for example in one.get("examples", [])]
            if one["block"] == dim(row["Block Size"]) and grids[:1] == [dim(row["Grid Size"])]:
                yield kernel["name"], one, row, found


def score(warplint, folders):
    totals = Counter()
    print("program\tkernel\tspace\tncu\tmodel\tunknown\tfinding")
    for folder in folders:
        for name, configuration, row, found in pairs_in(warplint, folder):
            totals["pairs of kernel and configuration"] += 1
            for space, metric in METRICS.items():
                used, ideal = (
                    float(row[key].replace(",", "")) for key in (metric, f"{metric}_ideal")
                )
                if not ideal:
                    continue
                theirs, ours = used / ideal, configuration.get(f"{space}_excess")
                unknown = configuration.get("unknown_accesses", 0)
                said = max(
                    (one["severity"] for one in found if one["rule"] == RULES[space]), default=""
                )
                print(
                    folder.name,
                    name[:40],
                    space,
                    f"{theirs:.2f}",
                    f"{ours or 0:.2f}",
                    f"{unknown:.0%}",
                    said,
                    sep="\t",
                )
                is_answered = ours is not None and not unknown
                totals["answers"] += is_answered
                totals["answers within 10%"] += is_answered and abs(ours / theirs - 1) <= 0.1
                totals["over three times"] += theirs > 3
                totals["over three times and found"] += theirs > 3 and bool(said)
                totals["under 1.5 and warned of"] += theirs < 1.5 and said == "warning"
    for words, count in totals.items():
        print(f"{words}: {count}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("record", "score"))
    parser.add_argument("folder", type=Path)
    parser.add_argument("commands", nargs="*", help="to record, each as one quoted word")
    parser.add_argument("--warplint", default="build/warplint")
    arguments = parser.parse_args()
    if arguments.action == "score":
        score(arguments.warplint, sorted(arguments.folder.iterdir()))
    else:
        record(arguments.warplint, arguments.folder, [*map(shlex.split, arguments.commands)])


if __name__ == "__main__":
    main()
