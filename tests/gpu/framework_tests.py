"""On real frameworks: few warnings, true shares, and planted faults at their lines."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import workloads

# Its GPU idles for nine tenths of the time, so quiet would be wrong.
MUST_WARN = {"generate": {"launch-bound"}}


def run_alone(runner, name, **how):
    return runner.run(workloads.command_for(name), GPU_LOCK=str(runner.build / "gpu.lock"), **how)


def share_errors(watched, traced):
    """Our share over CUPTI's, less one, for kernels over 20 us that hold over 5% of GPU time."""
    ours = Counter()
    for kernel in watched.report["kernels"]:
        ours[kernel["symbol"]] += kernel["gpu_ns"] or 0
    total = traced.gpu_ns.total()
    return {
        symbol[:60]: round(ours[symbol] / ours.total() / (ns / total) - 1, 3)
        for symbol, ns in traced.gpu_ns.items()
        if ns > 0.05 * total and ns > 20_000 * traced.direct[symbol]
    }


def gains_of_fixes(name, runner, findings):
    """By rule, the share of a step's time that following its advice gives back, without the shim."""
    advice = {finding["rule"]: finding["message"] + finding["fix"] for finding in findings}
    fixes = ["", *advice] if advice else []

    def step_us(fix):
        run = run_alone(runner, name, shim=False, FIX=fix, ADVICE=advice.get(fix, ""))
        return float(run.printed("step_us")[0])

    with ThreadPoolExecutor() as pool:
        times = dict(zip(fixes, pool.map(step_us, fixes), strict=True))
    return {rule: round(1 - times[rule] / times[""], 3) for rule in advice}


def test_stock(name, runner, keep):
    with ThreadPoolExecutor() as pool:
        tracing = pool.submit(run_alone, runner, name, shim=False, cupti=True)
        watched, traced = run_alone(runner, name), tracing.result()
    keep(watched)
    keep(traced)
    assert watched.printed("result") == traced.printed("result")
    warnings = [finding["rule"] for finding in watched.findings()]
    assert MUST_WARN.get(name, set()) <= set(warnings), warnings
    errors = share_errors(watched, traced)
    worst = max(map(abs, errors.values()), default=0)
    assert len(warnings) <= 5 and worst <= 0.2, f"{warnings}; {errors}"
    gains = gains_of_fixes(name, runner, watched.findings())
    assert all(gain >= 0.03 for gain in gains.values()), gains
    samples = sum(kernel["samples"] for kernel in watched.report["kernels"])
    return f"warnings gain {gains}; {len(errors)} shares within {worst:.1%}, from {samples} samples"


def test_autotuned(runner, keep):
    """XLA's autotuner launches, waits and compiles at start-up, and none of that is a fault."""
    run = run_alone(runner, "jax")
    keep(run)
    assert not run.findings() and not run.report["gaps"], run.stderr
    return f"no warning, and all {run.report['launches']} launches timed"


def test_planted(runner, keep):
    run = run_alone(runner, "planted")
    keep(run)
    rules = ("alloc-churn", "pageable-copy", "sub-warp-block", "hidden-sync", "tensor-cores-unused")
    lines = enumerate(Path(workloads.__file__).read_text().splitlines(), 1)
    planted = {(rule, n) for n, line in lines for rule in rules if line.endswith(f"# {rule}")}
    first = {(f["rule"], f.get("site", {}).get("python_line")) for f in run.findings()[:5]}
    assert first == planted and len(planted) == 5, f"{first}, not {planted}"
    return f"the first five of {len(run.findings())} warnings, at their lines"


def test_side_streams(name, warns, runner, keep):
    run = run_alone(runner, name)
    keep(run)
    found = run.findings("queue-oversubscription")
    assert bool(found) == warns, run.stderr
    return found[0]["cost"] if found else "quiet"


def tests():
    steady = [*(name for name in workloads.STOCK if name != "jax"), "jax-steady"]
    return {f"quiet/{name}": partial(test_stock, name) for name in steady} | {
        "planted": test_planted,
        "streams/pytorch-16": partial(test_side_streams, "16-streams", True),
        "streams/pytorch-2": partial(test_side_streams, "2-streams", False),
    }


def lone_tests():
    """Beside other programs' imports, the host is slow enough to make JAX's loop launch-bound."""
    return {"quiet/jax": test_autotuned}
