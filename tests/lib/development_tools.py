"""Tools from PyPI that only a few tests need, installed as scripts/test installs its own."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from harness import ROOT

TOOLS = Path(os.environ.get("KERNCACHE_TOOLS", Path.home() / ".cache/kerncache-dev"))


@dataclass
class Venv:
    folder: Path

    def run(self, program: str, *arguments: str | Path) -> None:
        subprocess.run([self.folder / "bin" / program, *arguments], check=True)


def venv(name: str, *requirements: str) -> Venv:
    script = 'set -e; source "$0"; need_venv "$@"'
    command = ["bash", "-c", script, ROOT / "scripts/common.sh", name, *requirements]
    subprocess.run(command, env=os.environ | {"KERNCACHE_TOOLS": str(TOOLS)}, check=True)
    return Venv(TOOLS / name)
