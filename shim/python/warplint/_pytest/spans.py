"""What one part of a test did with the GPU. The shim counts and judges it apart from the rest."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

from warplint import _reports, _shim
from warplint._reports import Json

# A launch that has been seen before normally gets no line. This many do, beyond any budget.
_LAUNCHES_WITH_LINES = 1000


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
        # Child processes inherit this mark, which tells their reports from other workers'.
        self._mark = os.urandom(8).hex()
        self._folder = os.environ.get("WARPLINT_DIR", "").replace("%%", "%")
        self._seen = set(self._report_files())
        if "WARPLINT_RUN" in os.environ:
            os.environ["WARPLINT_RUN"] = f"{self._mark},{os.environ['WARPLINT_RUN']}"

    def end(self) -> Usage:
        usage = Usage()
        try:
            counts = _shim.ask(_shim.Question.SPAN_COUNTS)
            usage = Usage(counts["used_gpu"], counts["launches"], counts["waits"], counts["sites"])
            usage.uncounted = counts["inexact"] or ""
        except _shim.NoCudaYet:
            pass
        except _shim.NoAnswer as error:
            usage.uncounted = _reason(error)
        try:
            if usage.used_gpu:
                self._judge_own(usage)
            for file in self._new_reports_of_children():
                usage.used_gpu = True
                usage.gaps.append("a child process's launches and waits count towards no budget")
                _add_findings(usage, file)
        # The test's fixtures are still in force, and may have mocked any file or process.
        except Exception as error:
            usage.unjudged = _reason(error)
        return usage

    def _judge_own(self, usage: Usage) -> None:
        answer = _shim.ask(_shim.Question.SPAN_REPORT)
        report = answer["report"]
        # The command finds C++ lines and reads the user's PTX. Most tests can do without it.
        if _grave(report) or any(not kernel.get("owner") for kernel in report["kernels"]):
            with _reports.saved(answer) as file:
                _add_findings(usage, file)
        else:
            usage.gaps += [gap["message"] for gap in report["gaps"]]

    def _report_files(self) -> list[Path]:
        return list(Path(self._folder).glob("warplint-*.json")) if self._folder else []

    def _new_reports_of_children(self) -> list[Path]:
        files = [file for file in self._report_files() if file not in self._seen]
        self._seen.update(files)
        processes = {file: json.loads(file.read_bytes())["process"] for file in files}
        return [
            file
            for file, process in processes.items()
            if self._mark in process.get("run", "") and process["pid"] != os.getpid()
        ]


def _grave(report: Json) -> list[Json]:
    return [finding for finding in report["findings"] if finding["severity"] != "note"]


def _add_findings(usage: Usage, file: Path) -> None:
    merged = json.loads(_reports.show("json", file))
    usage.findings += _grave(merged)
    usage.gaps += [gap["message"] for gap in merged["gaps"]]
