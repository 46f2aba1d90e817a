"""In the process that runs the tests: watches each phase, and fails a test that is over budget."""

from collections.abc import Generator

import pytest

from warplint._pytest import budgets, spans, wording
from warplint._pytest.spans import Spans, Usage
from warplint._reports import Json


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
            self._records.append(
                {"owner": owner, "used_gpu": usage.used_gpu, "findings": findings, "gaps": gaps}
            )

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
        spans.begin(budget.get("launches", 0))
        try:
            yield
        finally:
            usage = self._spans.end()
            self._keep(item.nodeid, usage, bool(budget))
        # A test that has failed by itself does not get here, and keeps its own failure.
        if excess := budgets.excess(budget, usage):
            pytest.fail(f"warplint: {excess}", pytrace=False)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if self._records:
            vars(report)["warplint"], self._records = self._records, []
        return report
