"""What generated code depends on beside its input: the CPU, and what is installed."""

import functools
import hashlib
import os
import re
import sys

# Of x86, Arm, POWER and IBM Z.
_CPU_FIELDS = ("model name", "flags", "CPU implementer", "CPU part", "Features", "cpu", "features")


@functools.cache
def cpu_model() -> list[str]:
    lines = []
    with open("/proc/cpuinfo") as file:
        for line in file:
            if not line.strip():  # the end of the first core
                break
            if line.partition(":")[0].strip() in _CPU_FIELDS:
                lines.append(line)
    return lines


@functools.cache
def records(folder: str) -> list[str]:
    """The distributions' folders, each of which is named NAME-VERSION."""
    try:
        names = os.listdir(folder or ".")
    except OSError:
        return []
    return sorted(name for name in names if re.fullmatch(r".+-.+\.(dist|egg)-info", name))


@functools.cache
def distributions(*prefixes: str) -> list[str]:
    """The records whose names start with one of the prefixes, or all of them."""
    # Importing setuptools adds its vendored packages to the path.
    folders = [folder for folder in sys.path if not str(folder).endswith("/_vendor")]
    names = {name for folder in folders for name in records(folder)}
    wanted = [name for name in names if name.lower().startswith(prefixes or "")]
    return sorted(name for name in wanted if not name.startswith("kerncache-"))


def file_digest(path: str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()
