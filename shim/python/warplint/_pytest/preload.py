"""Starts pytest again with the shim, which can be preloaded only as a process starts."""

import os
import sys

import pytest

from warplint import _launch, _shim
from warplint._pytest import spans

_HAS_BEGUN = pytest.StashKey[bool]()
_REMEDY = "start the program that runs pytest with `warplint run -- python ...`"


def _is_the_whole_program() -> bool:
    """Anything else that calls pytest.main() would run its own beginning twice."""
    spec = getattr(sys.modules["__main__"], "__spec__", None)
    is_module = spec is not None and spec.name == "pytest.__main__"
    return is_module or os.path.basename(sys.argv[0]) in ("pytest", "py.test")


def arrange(config: pytest.Config) -> None:
    """Once the shim is there, this begins the span in which the tests are collected."""
    if _shim.IS_LOADED:
        spans.begin()
        config.stash[_HAS_BEGUN] = True
        return
    if _launch.SHIM.name in os.environ.get("LD_PRELOAD", ""):
        return
    if not _is_the_whole_program():
        return
    try:
        variables = _launch.with_shim(os.environ)
    except _launch.CannotPreload as error:
        raise pytest.UsageError(f"--warplint: {error}") from None
    # As under `warplint run`, the shim then logs only errors, and leaves the rest to the summary.
    variables.setdefault("WARPLINT_RUN", "pytest")
    _launch.become([sys.executable, *sys.orig_argv[1:]], variables)


def require(config: pytest.Config) -> None:
    """No budget may pass because nothing was watching."""
    if not _shim.IS_LOADED and _launch.SHIM.name in os.environ.get("LD_PRELOAD", ""):
        raise pytest.UsageError(
            f"--warplint: the {_launch.SHIM.name} in LD_PRELOAD is too old or could not be loaded; "
            "take it out"
        )
    if not _shim.IS_LOADED:
        raise pytest.UsageError(f"--warplint: warplint is not loaded in this process; {_REMEDY}")
    if _HAS_BEGUN not in config.stash:
        spans.begin()
    try:
        _shim.ask(_shim.Question.SPAN_COUNTS)
    except _shim.NoCudaYet:
        pass
    except _shim.NoAnswer as reason:
        raise pytest.UsageError(f"--{reason}") from None
