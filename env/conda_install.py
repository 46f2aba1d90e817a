"""Installs conda-forge packages where there is no conda client: PREFIX SPEC..."""

import asyncio
import os
import sys

import rattler


async def install(prefix: str, specs: list[str]) -> None:
    records = await rattler.solve(
        ["conda-forge"], specs, virtual_packages=rattler.VirtualPackage.detect()
    )
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(install(sys.argv[1], sys.argv[2:]))
    # The solver's threads sometimes crash the interpreter as it shuts down, after all is installed.
    os._exit(0)
