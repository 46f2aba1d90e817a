"""In the process that runs the tests: watches each phase, and fails a test that is over budget."""

from collections.abc import Callable, Generator
from unittest import TestCase

import pytest

from warplint._pytest import budgets, spans, wording
from warplint._pytest.spans import Spans, Usage
from warplint._reports import Json


class _Call:
    """The span of a test's own function. pytest runs a TestCase's setUp and tearDown with it."""

    def __init__(
        self, watched: Spans, keep: Callable[..., None], item: pytest.Item, budget: budgets.Budget
    ) -> None:
        self._spans, self._keep, self._item, self._budget = watched, keep, item, budget
        self._phase = ""
        self.usage = Usage()

    def begin(self) -> None:
        case = getattr(self._item, "instance", None)
        call_method = getattr(case, "_callTestMethod", None) if isinstance(case, TestCase) else None
        if not call_method:
            self._begin("")
            return

        def call_alone(method: Callable[[], None]) -> None:
            self.end()
            self._begin("")
            try:
                call_method(method)
            finally:
                self.end()
                self._begin(" (teardown)")

        vars(case)["_callTestMethod"] = call_alone
        self._begin(" (setup)")

    def _begin(self, phase: str) -> None:
        self._phase = phase
        spans.begin(0 if phase else self._budget.get("launches", 0))

    def end(self) -> None:
        usage = self._spans.end()
        self._keep(self._item.nodeid + self._phase, usage, bool(self._budget) and not self._phase)
        if not self._phase:
            self.usage = usage


class Watcher:
    def __init__(self) -> None:
        self._spans = Spans()
        self._records: list[Json] = []  # for the next report

    def _keep(self, owner: str, usage: Usage, has_budget: bool = False) -> None:
        """As plain data, which xdist can carry from a worker."""
        findings = [
            {"key": [wording.subject(one), wording.place(one)], "text": wording.describe(one)}
            for one in usage.findings
        ]
        gaps = [*filter(None, [*usage.gaps, usage.uncounted, usage.unjudged])]
        if usage.used_gpu or gaps or has_budget:
            record = {"owner": owner, "used_gpu": usage.used_gpu, "unjudged": bool(usage.unjudged)}
            self._records.append(record | {"findings": findings, "gaps": gaps})

    def pytest_collection_finish(self) -> None:
        self._keep("", self._spans.end())

    def _watch_fixtures(self, owner: str) -> Generator[None, None, None]:
        spans.begin()
        try:
            yield
        finally:
            self._keep(owner, self._spans.end())

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None, None, None]:
        yield from self._watch_fixtures(f"{item.nodeid} (setup)")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, None, None]:
        yield from self._watch_fixtures(f"{item.nodeid} (teardown)")

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None, None, None]:
        try:
            budget = budgets.budget_of(item)
        except ValueError as error:
            raise pytest.fail.Exception(f"warplint: {error}", pytrace=False) from None
        call = _Call(self._spans, self._keep, item, budget)
        call.begin()
        try:
            yield
        finally:
            call.end()
        # A test that has failed by itself does not get here, and keeps its own failure.
        if excess := budgets.excess(budget, call.usage):
            pytest.fail(f"warplint: {excess}", pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self._records:
            vars(report)["warplint"], self._records = self._records, []
        return report
