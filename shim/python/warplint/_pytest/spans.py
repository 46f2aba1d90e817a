"""What one part of a test did with the GPU. The shim counts and judges it apart from the rest."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from time import monotonic, sleep  # by name, since tests often mock them

from warplint import _reports, _shim
from warplint._pytest import wording
from warplint._pytest.folder import Folder
from warplint._reports import Json

# A launch that has been seen before normally gets no line. This many do, beyond any budget.
_LAUNCHES_WITH_LINES = 1000
# For work that a test leaves running. Once that has not been enough, it is a kernel that stays.
_PATIENCE_SECONDS = 10.0
_LATER_PATIENCE_SECONDS = 0.05


@dataclass
class Usage:
    used_gpu: bool = False
    launches: int = 0
    waits: int = 0
    sites: list[Json] = field(default_factory=list)
    findings: list[Json] = field(default_factory=list)  # warnings and errors
    gaps: list[str] = field(default_factory=list)
    uncounted: str = ""  # why the counts are not known
    unjudged: str = ""  # why the findings are not


def _reason(error: Exception) -> str:
    is_ours = isinstance(error, _shim.NoAnswer)
    return str(error).removeprefix("warplint: ") if is_ours else repr(error)


def begin(launches_allowed: int = 0) -> None:
    _shim.begin_span(launches_allowed + _LAUNCHES_WITH_LINES)


class Spans:
    def __init__(self) -> None:
        self._folder = Folder()
        self._told: set[tuple[Path, str, str]] = set()
        self._patience = _PATIENCE_SECONDS

    def end(self) -> Usage:
        usage = Usage()
        try:
            counts = _shim.ask(_shim.Question.SPAN_COUNTS)
            usage = Usage(counts["used_gpu"], counts["launches"], counts["waits"], counts["sites"])
            usage.uncounted = counts["inexact"] or ""
            if counts["launches"] and not self._outlast_its_work(counts):
                usage.gaps.append("kernels that were still running at the end")
        except _shim.NoCudaYet:
            pass
        except _shim.NoAnswer as error:
            usage.uncounted = _reason(error)
        try:
            if usage.used_gpu:
                _judge_own(usage)
            for file in self._folder.changed_reports_of_children():
                self._judge_child(usage, file)
        # The test's fixtures are still in force, and may have mocked any file or process.
        except Exception as error:
            usage.unjudged = _reason(error)
        return usage

    def _outlast_its_work(self, counts: Json) -> bool:
        """A kernel may crash after its test has returned. Another thread's would never end."""
        deadline, launches = monotonic() + self._patience, counts["launches"]
        while counts["running"] and counts["launches"] == launches:
            if monotonic() > deadline:
                self._patience = _LATER_PATIENCE_SECONDS
                break
            sleep(0.001)
            counts = _shim.ask(_shim.Question.SPAN_COUNTS)
        return not counts["running"]

    def _judge_child(self, usage: Usage, file: Path) -> None:
        """A child may outlive many tests, and each finding goes to the one in which it came."""
        usage.used_gpu = True
        usage.gaps.append("a child process's launches and waits count towards no budget")
        for finding in _judge(usage, file):
            key = file, wording.subject(finding), wording.place(finding)
            if key not in self._told:
                self._told.add(key)
                usage.findings.append(finding)


def _grave(report: Json) -> list[Json]:
    return [finding for finding in report["findings"] if finding["severity"] != "note"]


def _judge_own(usage: Usage) -> None:
    answer = _shim.ask(_shim.Question.SPAN_REPORT)
    report = answer["report"]
    # The command finds C++ lines, reads the user's PTX and weighs gaps. Most tests can do without.
    is_plain = all(kernel.get("owner") for kernel in report["kernels"]) and all(
        gap["gap"] == "unseen-time" for gap in report["gaps"]
    )
    if _grave(report) or not is_plain:
        with _reports.saved(answer) as file:
            usage.findings += _judge(usage, file)
    else:
        usage.gaps += [gap["message"] for gap in report["gaps"]]


def _judge(usage: Usage, file: Path) -> list[Json]:
    """Whatever would make a gate exit with 2 leaves the span unjudged, but hides no finding."""
    output, complaint = _reports.show_despite_trouble("json", file, "--fail-on=warning")
    usage.unjudged = usage.unjudged or complaint.replace("--fail-on warning: ", "")
    merged = json.loads(output) if output else {"findings": [], "gaps": []}
    usage.gaps += [gap["message"] for gap in merged["gaps"]]
    return _grave(merged)
