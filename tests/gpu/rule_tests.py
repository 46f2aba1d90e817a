"""Each pair of programs in kernels/rules: the fault is found, and the fix is quiet and faster."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from runs import Skipped

PROGRAMS = Path(__file__).resolve().parents[2] / "kernels/rules"
RULES = sorted(path.stem for path in PROGRAMS.glob("*.cu"))
PYTHON_RULES = sorted(path.stem for path in PROGRAMS.glob("*.py") if path.stem != "common")
FORMS = ("faulty", "fixed")


def check_pair(rule, faulty, fixed, keep):
    keep(faulty)
    keep(fixed)
    faulty_us, fixed_us = (int(run.printed("time_us")[0]) for run in (faulty, fixed))
    times = f"faulty {faulty_us} us, fixed {fixed_us} us"
    assert faulty.findings(rule), f"no warning; {times}"
    assert not fixed.findings(rule), f"{fixed.findings(rule)}; {times}"
    # A broken program leaves work out, so neither its result nor its time can be compared.
    if faulty.findings(rule)[0]["severity"] != "error" and rule != "failed-call":
        assert faulty.printed("result") == fixed.printed("result") != []
        assert fixed_us < faulty_us, f"the fix is not faster; {times}"
    return times


def test_rule(rule, runner, keep):
    program = runner.program(f"rules/{rule}")
    if "// library: " in (PROGRAMS / f"{rule}.cu").read_text() and not Path(program).exists():
        raise Skipped("the toolkit lacks its library")
    faulty, fixed = (runner.run([program, form], merged=True) for form in FORMS)
    return check_pair(rule, faulty, fixed, keep)


def test_python_rule(rule, runner, keep):
    """Both forms start at once, and take turns on the GPU by the lock in kernels/rules/common.py."""
    commands = [[sys.executable, PROGRAMS / f"{rule}.py", form] for form in FORMS]
    run = partial(runner.run, merged=True, GPU_LOCK=str(runner.build / "gpu.lock"))
    with ThreadPoolExecutor() as pool:
        faulty, fixed = pool.map(run, commands)
    return check_pair(rule, faulty, fixed, keep)


def python_tests():
    return {f"rules/{rule}.py": partial(test_python_rule, rule) for rule in PYTHON_RULES}


def lone_tests():
    return {f"rules/{rule}": partial(test_rule, rule) for rule in RULES}
