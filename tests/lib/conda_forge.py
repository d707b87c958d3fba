"""Programs and libraries as conda-forge builds them: from their authors' sources, with none of
Debian's patches, and for a glibc older than ours."""

import asyncio
import hashlib
import shutil
import sys
import tempfile
from pathlib import Path


def environment(*requirements: str) -> Path:
    """Installs these once, and returns their prefix."""
    from development_tools import TOOLS, venv

    name = hashlib.sha256(" ".join(requirements).encode()).hexdigest()[:12]
    prefix = TOOLS / f"conda-forge-{name}"
    if not (prefix / "complete").exists():
        venv("rattler", "py-rattler==0.30.*").run("python", __file__, prefix, *requirements)
    return prefix


async def install(prefix: Path, requirements: list[str]) -> None:
    import rattler

    shutil.rmtree(prefix, ignore_errors=True)
    with tempfile.TemporaryDirectory(dir=prefix.parent) as cache:
        records = await rattler.solve(
            ["conda-forge"],
            requirements,
            gateway=rattler.Gateway(cache_dir=Path(cache, "lists")),
            virtual_packages=rattler.VirtualPackage.detect(
                rattler.VirtualPackageOverrides(libc=rattler.Override.string("2.28"))
            ),
        )
        await rattler.install(records, prefix, cache_dir=Path(cache), show_progress=False)
    (prefix / "complete").touch()


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]), sys.argv[2:]))
