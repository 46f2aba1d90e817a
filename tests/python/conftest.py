"""These tests try an installed warplint, as its users would. tests/reach/wheel.sh runs them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SAMPLES = Path(__file__).with_name("samples")


class Project:
    """A user's folder, with the samples in it."""

    def __init__(self, folder):
        self.folder = folder
        shutil.copytree(SAMPLES, folder, dirs_exist_ok=True)
        (folder / "budgets.py").rename(folder / "test_budgets.py")
        (folder / "tmp").mkdir()
        self.variables = {
            "PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin",
            "LD_LIBRARY_PATH": os.environ["FAKE_DRIVER"],
            "HOME": str(folder),
            "TMPDIR": str(folder / "tmp"),
            "COLUMNS": "200",
        }

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def run(self, *command, status=0, **variables):
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.variables | variables,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def lint(self, program, **variables):
        """Returns what the program prints."""
        self.write("program.py", f"import framework, warplint\n{program}")
        return self.run("warplint", "run", "--", "python", "program.py", **variables).stdout

    def place(self, file, words):
        lines = (self.folder / file).read_text().splitlines()
        (number,) = [number for number, line in enumerate(lines, 1) if words in line]
        return f"{file}:{number}"


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
