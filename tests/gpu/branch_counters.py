"""Prints Nsight Compute's counters for each pair of kernels/branches.cu, as a table.

The table is kept as tests/data/branch-counters.tsv, where the suite scores the analysis against it.
"""

import argparse
import csv
import subprocess

METRICS = {
    "divergent_branches": "smsp__sass_branch_targets_threads_divergent.sum",
    "active_lanes": "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio",
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", nargs="?", default="build/kernels/branches")
    program = parser.parse_args().program
    options = ["--csv", "--page=raw", "--clock-control=none", "--cache-control=none"]
    command = ["ncu", *options, "--metrics=" + ",".join(METRICS.values()), program]
    done = subprocess.run(command, check=False, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
    lines = done.stdout.splitlines()
    pairs = [line.split()[1:] for line in lines if line.startswith("pair ")]
    rows = [row for row in csv.DictReader(x for x in lines if x.startswith('"')) if row["ID"]]
    print("set", "kernel", "block", "label", *METRICS, sep="\t")
    for pair, row in zip(pairs, rows, strict=True):
        assert row["Kernel Name"].startswith(pair[1]), (pair, row["Kernel Name"])
        print(*pair, *(row[metric].replace(",", "") for metric in METRICS.values()), sep="\t")


if __name__ == "__main__":
    main()
