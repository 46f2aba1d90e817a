"""Where the package keeps the command and the shim, and how to start a program with them."""

import os
import signal
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NoReturn

COMMAND = Path(__file__).with_name("bin") / "warplint"
SHIM = Path(__file__).with_name("lib") / "libwarplint.so"
# Relative settings mean what they meant here, as they do to the shim, wherever the program goes.
FIRST_FOLDER = os.readlink("/proc/self/cwd")


class CannotPreload(Exception):
    pass


def first_environment() -> dict[str, str]:
    """The variables as they were given. In the C locale, Python sets LC_CTYPE as it starts."""
    entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
    return dict(entry.split("=", 1) for entry in entries if "=" in entry[1:])


def anchored(variables: Mapping[str, str]) -> dict[str, str]:
    folders = {"WARPLINT_DIR": FIRST_FOLDER.replace("%", "%%"), "WARPLINT_SUPPRESS": FIRST_FOLDER}
    return {**variables} | {
        name: os.path.join(folder, os.path.expanduser(variables[name]))
        for name, folder in folders.items()
        if variables.get(name)
    }


def with_shim(variables: Mapping[str, str]) -> dict[str, str]:
    """Adds the shim as `warplint run` does: last, since a sanitizer insists on being first."""
    if ":" in str(SHIM):
        raise CannotPreload(f"the loader cannot preload {SHIM}, because its path has a colon")
    # LD_PRELOAD splits at spaces and has no quoting, but the search path takes them.
    if " " in str(SHIM):
        added = {"LD_PRELOAD": SHIM.name, "LD_LIBRARY_PATH": str(SHIM.parent)}
    else:
        added = {"LD_PRELOAD": str(SHIM)}
    # gcc's AddressSanitizer would otherwise refuse to start in a child process.
    added["ASAN_OPTIONS"] = "verify_asan_link_order=0"
    # Code that is compiled at run time is kept for the rules only beside a report.
    if not variables.get("WARPLINT_DIR"):
        added["WARPLINT_DIR"] = _new_report_folder().replace("%", "%%")
    return anchored(variables) | {
        name: f"{variables[name]}:{item}" if variables.get(name) else item
        for name, item in added.items()
    }


def _new_report_folder() -> str:
    """It has the form of name that `warplint clean` knows."""
    return os.path.join(tempfile.gettempdir(), f"warplint-{os.urandom(8).hex()}")


def become(command: list[str], variables: Mapping[str, str]) -> NoReturn:
    # Python ignores these, and the next program would inherit that.
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execve(command[0], command, variables)
