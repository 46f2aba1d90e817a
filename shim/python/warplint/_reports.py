"""The findings so far. The shim gives the facts, and the `warplint` command does the rest."""

import html
import json
import linecache
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, run  # by name, since tests often mock subprocess.run
from typing import Any

from warplint import _launch, _shim

Json = dict[str, Any]

_GATE_FAILED = 1


class Report(str):
    """The text of a report, which a notebook shows as a page."""

    findings: list[Json]
    """As in `warplint report --format json`, with the gravest first."""

    _page: str | None

    def __new__(cls, text: str, findings: Iterable[Json] = (), page: str | None = None) -> "Report":
        self = super().__new__(cls, text.rstrip("\n"))
        self.findings, self._page = list(findings), page
        return self

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        if self._page is None:
            return f'<pre style="white-space: pre-wrap">{html.escape(self)}</pre>'
        # A frame keeps the page's styles and script apart from the notebook's.
        return (
            f'<iframe title="warplint report" sandbox="allow-scripts" '
            f'style="width: 100%; height: 40em; border: 0; resize: vertical" '
            f'srcdoc="{html.escape(self._page)}"></iframe>'
        )


def report() -> Report:
    """The findings of this process so far, judged as if it ended now.

    If warplint is not watching, the report says why and what to do.
    """
    try:
        with saved(_shim.ask(_shim.Question.REPORT)) as file:
            merged = file.with_name("merged.json")
            merged.write_text(show("json", file), encoding="utf-8")
            findings = json.loads(merged.read_bytes())["findings"]
            return Report(show("text", merged, "--full"), findings, show("html", merged))
    except _shim.NoAnswer as reason:
        return Report(str(reason))


def show(output_format: str, file: Path, *options: str) -> str:
    output, complaint = show_despite_trouble(output_format, file, *options)
    if not output:
        raise _shim.NoAnswer(f"warplint: {complaint}")
    return output


def show_despite_trouble(output_format: str, file: Path, *options: str) -> tuple[str, str]:
    """What `warplint report` prints, and its complaints about the input, if it has any.

    In a notebook, it runs beside the copies of the cells.
    """
    done = run(
        [_launch.COMMAND, "report", "--format", output_format, *options, file],
        cwd=file.parent if _notebook() else None,
        env=_launch.anchored(os.environ),
        stdin=DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode in (0, _GATE_FAILED):
        return done.stdout, ""
    lines = [line.removeprefix("warplint: ") for line in done.stderr.splitlines()]
    complaint = "; ".join(line for line in lines if ": failed: " not in line)
    return done.stdout, complaint or f"exit status {done.returncode}"


@contextmanager
def saved(answer: Json) -> Iterator[Path]:
    """The shim's report as a file, in a folder that also has the code which it names."""
    with tempfile.TemporaryDirectory(prefix="warplint-") as name:
        folder = Path(name)
        kernels = answer["report"]["kernels"]
        for copy in {kernel.get("image", {}).get("copy") for kernel in kernels} - {None}:
            (folder / copy).symlink_to(Path(answer["file"]).with_name(copy))
        file = folder / "report.json"
        file.write_text(_name_cells(json.dumps(answer["report"]), folder))
        yield file


def _notebook() -> Any:
    return "IPython" in sys.modules and sys.modules["IPython"].get_ipython()


def _name_cells(report_text: str, folder: Path) -> str:
    """A cell runs under the name of a file that does not exist. This calls it In[3].py instead."""
    name_of = getattr(getattr(_notebook(), "compile", None), "format_code_name", None)
    for path in list(linecache.cache) if name_of else ():
        if name_of and json.dumps(path) in report_text and (label := name_of(path)):
            # The page quotes only a file that looks like code, and doubts one newer than the run.
            cell = f"{label[1]}.py"
            (folder / cell).write_text("".join(linecache.getlines(path)), encoding="utf-8")
            os.utime(folder / cell, (0, 0))
            report_text = report_text.replace(json.dumps(path), json.dumps(cell))
            report_text = report_text.replace(f" {os.path.basename(path)}:", f" {cell}:")
    return report_text
