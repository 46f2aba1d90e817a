"""The folder of the run's reports, in which those of child processes turn up too."""

import fcntl
import glob
import json
import os
import re
import subprocess
from contextlib import suppress
from pathlib import Path

from warplint import _launch

_CODES = {"%p": "[0-9]*", "%r": "[0-9]*", "%h": "*", "%%": "%"}
_UNSAVED = ".unsaved"
_FOLDERS_KEPT = 10


class Folder:
    def __init__(self) -> None:
        # Child processes inherit this mark, which tells their reports from other workers'.
        self._mark = os.urandom(8).hex()
        given = _launch.anchored(os.environ).get("WARPLINT_DIR", "")
        self._glob: str = re.sub("%[phr%]", lambda code: _CODES[code[0]], glob.escape(given))
        self._others = set(self._files())
        self._versions: dict[Path, tuple[int, int]] = {}
        if "WARPLINT_RUN" in os.environ:
            os.environ["WARPLINT_RUN"] = f"{self._mark},{os.environ['WARPLINT_RUN']}"

    def _files(self) -> list[Path]:
        endings = (".json", f".json{_UNSAVED}") if self._glob else ()
        return [
            Path(name) for end in endings for name in glob.glob(f"{self._glob}/warplint-*{end}")
        ]

    def _is_a_childs(self, file: Path) -> bool:
        """A mark that a report could not be saved is empty, and may be anybody's."""
        if file.suffix == _UNSAVED:
            return f"-{os.getpid()}-" not in file.name
        process = json.loads(file.read_bytes())["process"]
        return self._mark in process.get("run", "") and process["pid"] != os.getpid()

    def changed_reports_of_children(self) -> list[Path]:
        changed = []
        for file in set(self._files()) - self._others:
            with suppress(FileNotFoundError):
                status = file.stat()
                version = status.st_ino, status.st_mtime_ns
                if file not in self._versions and not self._is_a_childs(file):
                    self._others.add(file)
                elif self._versions.get(file) != version:
                    self._versions[file] = version
                    changed.append(file)
        return sorted(changed)


def shown() -> str:
    """The longest part of its path that all processes share."""
    given = os.environ.get("WARPLINT_DIR", "")
    fixed = re.match("(?:%%|%(?![phr])|[^%])*", given)
    start = fixed[0] if fixed else ""
    return (start if start == given else os.path.dirname(start)).replace("%%", "%")


class Temporary:
    """A folder that the plugin has named. It lasts as those of `warplint run` do."""

    def __init__(self) -> None:
        self._path = shown()

    def is_temporary(self) -> bool:
        return bool(re.fullmatch("warplint-[0-9a-f]{16}", os.path.basename(self._path)))

    def pytest_sessionstart(self) -> None:
        """The lock, which keeps other runs from removing it, lasts as long as the process."""
        with suppress(OSError):
            os.makedirs(self._path, 0o700, exist_ok=True)
            fcntl.flock(os.open(self._path, os.O_RDONLY), fcntl.LOCK_SH)

    def pytest_unconfigure(self) -> None:
        with suppress(OSError):
            os.rmdir(self._path)
        subprocess.run(
            [_launch.COMMAND, "clean", "--keep", str(_FOLDERS_KEPT)],
            env={"TMPDIR": os.path.dirname(self._path)},
            capture_output=True,
            check=False,
        )
