"""In the process that the user reads: each finding once, with the tests that caused it."""

import os
from collections.abc import Iterable
from typing import Any

import pytest

from warplint._pytest import folder

_MOST_OWNERS = 5


def _some_of(owners: Iterable[str]) -> str:
    names = sorted(owner or "the collection of tests" for owner in owners)
    rest = f" and {len(names) - _MOST_OWNERS} more" if names[_MOST_OWNERS:] else ""
    return ", ".join(names[:_MOST_OWNERS]) + rest


class Summary:
    def __init__(self) -> None:
        self._findings: dict[tuple[str, ...], tuple[str, set[str]]] = {}
        self._gaps: dict[str, set[str]] = {}
        self._gpu_tests: set[str] = set()
        self._any_cuda = False
        self._is_partial = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for record in getattr(report, "warplint", ()):
            owner = record["owner"]
            self._any_cuda |= record["used_gpu"]
            self._is_partial |= record["unjudged"]
            if record["used_gpu"] and owner:
                self._gpu_tests.add(report.nodeid)
            for one in record["findings"]:
                self._findings.setdefault(tuple(one["key"]), (one["text"], set()))[1].add(owner)
            for gap in record["gaps"] or (
                [] if record["used_gpu"] else ["a budget, since no CUDA call was seen"]
            ):
                self._gaps.setdefault(gap, set()).add(owner)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        say = terminalreporter.write_line
        terminalreporter.section("warplint")
        # Errors sort before warnings.
        for _, (text, owners) in sorted(self._findings.items()):
            say(f"{text}\n  from: {_some_of(owners)}\n")
        for gap, owners in sorted(self._gaps.items()):
            say(f"not checked: {gap}\n  in: {_some_of(owners)}")
        if not self._any_cuda:
            say("no CUDA call was seen, so nothing was checked")
            return
        tests, findings = len(self._gpu_tests), len(self._findings)
        say(
            f"{tests} test{'s' * (tests != 1)} used the GPU: "
            f"{findings} finding{'s' * (findings != 1)}"
            f"{', but some may be missing' * self._is_partial}"
        )
        if os.path.isdir(path := folder.shown()):
            say(f"reports are in {path}")
