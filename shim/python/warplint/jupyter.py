"""Registers a Jupyter kernel: this Python, with warplint preloaded."""

import argparse
import json
import os
import sys
import tempfile
from pathlib import Path

from warplint import _launch

# Registered kernels keep this in their command, so it must go on working.
_START = "--start-kernel"


def _start_kernel(arguments: list[str]) -> None:
    """The preload is added now, and not in kernel.json, where it would replace the user's own."""
    _launch.become([sys.executable, *arguments], _launch.with_shim(os.environ))


def _register(name: str, prefix: str | None) -> str:
    from ipykernel.kernelspec import write_kernel_spec
    from jupyter_client.kernelspec import KernelSpecManager

    with tempfile.TemporaryDirectory() as scratch:
        folder = write_kernel_spec(Path(scratch, "kernel"))
        file = Path(folder, "kernel.json")
        spec = json.loads(file.read_bytes())
        spec["argv"][1:1] = ["-m", "warplint.jupyter", _START]
        spec["display_name"] = f"Python 3 ({name if 'warplint' in name else name + ', warplint'})"
        file.write_text(json.dumps(spec, indent=1))
        return str(KernelSpecManager().install_kernel_spec(folder, name, not prefix, prefix=prefix))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m warplint.jupyter", description=__doc__)
    parser.add_argument("--name", default="warplint", help="the kernel's name (warplint)")
    parser.add_argument(
        "--sys-prefix",
        dest="prefix",
        action="store_const",
        const=sys.prefix,
        help="register it in this Python environment, and not for the user",
    )
    try:
        if sys.argv[1:2] == [_START]:
            _start_kernel(sys.argv[2:])
        options = parser.parse_args()
        _launch.with_shim({})
        folder = _register(options.name, options.prefix)
    except ModuleNotFoundError:
        parser.exit(
            2, f"warplint: a kernel needs ipykernel: {sys.executable} -m pip install ipykernel\n"
        )
    except (_launch.CannotPreload, OSError, ValueError) as error:
        parser.exit(2, f"warplint: {error}\n")
    print(f"Registered the kernel {options.name} in {folder}")


if __name__ == "__main__":
    main()
