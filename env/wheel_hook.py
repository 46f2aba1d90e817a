"""Puts the command and the shim into a wheel. pyproject.toml names this as hatchling's hook."""

import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# The command finds the shim and its own libraries relative to itself, so these stay together.
IN_PACKAGE = ["bin", "lib", "share/doc/warplint/licences"]
# These go into the environment's own folders, where a compiler, man and a shell look.
IN_PREFIX = ["include", "share/man", "share/bash-completion", "share/zsh", "share/warplint"]


def build_here(source: str, scratch: Path) -> Path:
    """For this machine, with its own libraries. Returns the installed tree."""
    if sys.platform != "linux":
        sys.exit("warplint: it builds and runs only on Linux")
    check = subprocess.run(["bash", "env/deps.sh", "--check", "build"], cwd=source)
    if check.returncode:
        sys.exit("warplint: the build needs what is named above")
    jobs = f"-j{len(os.sched_getaffinity(0))}"
    places = [f"BUILD={scratch}/build", f"PREFIX={scratch}/tree", "DESTDIR="]
    subprocess.run(["make", "-s", jobs, "install", *places], cwd=source, check=True)
    return scratch / "tree"


class Hook(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            sys.exit("warplint: the package holds compiled programs, so install it without -e")
        self.scratch = tempfile.TemporaryDirectory()
        release = os.environ.get("RELEASE_TREE")
        tree = Path(release) if release else build_here(self.root, Path(self.scratch.name))
        # ctypes loads the shim, so no part of the wheel depends on Python's version.
        system = "manylinux_2_28" if release else "linux"
        build_data["tag"] = f"py3-none-{system}_{platform.machine()}"
        build_data["pure_python"] = False
        for part in IN_PACKAGE:
            if (tree / part).exists():
                build_data["force_include"][str(tree / part)] = f"warplint/{part}"
        build_data["shared_data"] |= {str(tree / part): part for part in IN_PREFIX}
