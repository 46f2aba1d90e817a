"""The tests that need a GPU. CUPTI and the driver are the oracles. Prints each figure it measures."""

import argparse
import fnmatch
import json
import sys
import traceback
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import busy_tests
import company_tests
import failure_tests
import framework_tests
import green_tests
import job_tests
import launch_tests
import memory_tests
import python_tests
import ranks_tests
import rule_tests
import soak_test
import starved_tests
import step_tests
import stream_tests
import time_tests
import waste_tests
from runs import Runner, Skipped

NOT_PYTHON = "*[!.]??"
# These run unless others are named. They take under five minutes, and cover each part of the shim.
QUICK = (
    *("counts/forms*", "counts/driver_api", "counts/gpt2", "refusals", "quiet/cupy", "planted"),
    *("failures/kernel-fault", "failures/broken-capture", "python/warning", "streams/cure"),
    *(f"rules/{NOT_PYTHON}", f"time/*/{NOT_PYTHON}", "steps/*"),
    *("time/*/starved_loader.py", "time/*/batch_of_1.py", "time/cause/step_upload.py"),
)
# A program that started later would hold the lock, and so the others, while it imported.
ALL_AT_ONCE = 64


def phases():
    """Groups of tests, with how many may run at once. The frameworks take turns by a lock."""
    return [
        (
            soak_test.tests() | launch_tests.shared_tests() | company_tests.shared_tests(),
            8,
        ),
        # A wait has a gain only if the GPU then idles, which it never does beside the soak.
        (ranks_tests.tests() | company_tests.lone_tests(), 1),
        (job_tests.tests(), 6),
        (failure_tests.tests(), 8),
        (memory_tests.tests(), 1),
        (framework_tests.tests(), ALL_AT_ONCE),
        (rule_tests.python_tests(), ALL_AT_ONCE),
        (time_tests.python_tests(), ALL_AT_ONCE),
        (step_tests.tests(), ALL_AT_ONCE),
        (busy_tests.tests(), ALL_AT_ONCE),
        (waste_tests.tests(in_python=True), ALL_AT_ONCE),
        (starved_tests.program_tests(), ALL_AT_ONCE),
        (starved_tests.tally_tests(), 1),
        (python_tests.tests() | framework_tests.lone_tests(), 1),
        (time_tests.lone_tests() | waste_tests.tests(in_python=False), 1),
        (rule_tests.lone_tests() | stream_tests.tests() | green_tests.tests(), 1),
    ]


def run_test(name, test, runner, kept):
    try:
        outcome, words = "passed", test(runner, lambda run: kept.append((name, run)))
    except Skipped as reason:
        outcome, words = "skipped", reason
    except Exception:
        outcome, words = "failed", traceback.format_exc(limit=-1)[:2500]
    print(f"{outcome:8}{name}: {words}", flush=True)
    return outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=Path("build"))
    parser.add_argument("--keep", type=Path, help="a file for every run's log and report")
    parser.add_argument(
        "patterns", nargs="*", default=QUICK, help="globs of test names; '*' is all"
    )
    arguments = parser.parse_args()
    runner = Runner(arguments.build.resolve())
    kept, outcomes = [], Counter()
    for tests, workers in phases():
        names = [n for n in tests if any(fnmatch.fnmatch(n, glob) for glob in arguments.patterns)]
        with ThreadPoolExecutor(workers) as pool:
            for future in [pool.submit(run_test, n, tests[n], runner, kept) for n in names]:
                outcomes[future.result()] += 1
        if arguments.keep:
            arguments.keep.write_text(json.dumps([{"test": n, **vars(run)} for n, run in kept]))
    print(", ".join(f"{outcomes[word]} {word}" for word in ("passed", "failed", "skipped")))
    return 1 if outcomes["failed"] or not outcomes["passed"] else 0


if __name__ == "__main__":
    sys.exit(main())
