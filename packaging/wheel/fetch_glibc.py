"""fetch_glibc.py MACHINE FOLDER: unpacks conda-forge's glibc 2.28 for x86_64 or aarch64.

It is the build of Enterprise Linux 8, with headers and with libraries that run.
"""

import asyncio
import sys
from pathlib import Path

import rattler

PACKAGES = {"x86_64": "sysroot_linux-64", "aarch64": "sysroot_linux-aarch64"}


async def fetch(machine: str, folder: Path) -> None:
    # Nothing is solved: the package asks for kernel headers that are too old for the tracer.
    gateway = rattler.Gateway(cache_dir=folder / "lists")
    wanted = f"{PACKAGES[machine]}=2.28"
    (builds,) = await gateway.query(["conda-forge"], ["noarch"], [wanted], recursive=False)
    newest = max(builds, key=lambda build: build.build_number)
    await rattler.install(
        [newest], folder / "prefix", cache_dir=folder / "packages", show_progress=False
    )


if __name__ == "__main__":
    asyncio.run(fetch(sys.argv[1], Path(sys.argv[2])))
