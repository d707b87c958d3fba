"""The installed distributions, and whether a file of Python is known by one's version."""

import functools
import os
import re
import sys

import torch

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + "/"
_TORCH = os.path.dirname(torch.__file__) + "/"


@functools.cache
def _records(folder: str) -> list[str]:
    """The distributions' folders, each of which is named NAME-VERSION."""
    try:
        names = os.listdir(folder or ".")
    except OSError:
        return []
    return sorted(name for name in names if re.fullmatch(r".+-.+\.(dist|egg)-info", name))


@functools.cache
def distributions() -> list[str]:
    # Importing setuptools adds its vendored packages to the path.
    folders = [folder for folder in sys.path if not str(folder).endswith("/_vendor")]
    names = [name for folder in folders for name in _records(folder)]
    return sorted({name for name in names if not name.startswith("kerncache-")})


def _read(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""


@functools.cache
def _released_packages(folder: str) -> set[str]:
    """Leaves out what was installed from a folder or from git, which changes under one version."""
    packages = set()
    for record in _records(folder):
        origin = _read(f"{folder}/{record}/direct_url.json")
        if '"dir_info"' not in origin and '"vcs_info"' not in origin:
            files = _read(f"{folder}/{record}/RECORD")
            packages.update(re.findall(r"^[^/,\n]+", files, re.MULTILINE))
    return packages


def is_pytorch_or_python(path: str | None) -> bool:
    if path is None:
        return False
    standard = path.startswith(_STANDARD_LIBRARY) and "-packages/" not in path
    return standard or path.startswith(_TORCH)


@functools.cache
def is_released(path: str | None) -> bool:
    """Whether the file belongs to Python, to PyTorch or to a release of a distribution."""
    if path is None:
        return False
    if is_pytorch_or_python(path):
        return True
    for folder in map(os.path.abspath, sys.path):
        if path.startswith(f"{folder}/"):
            package = path.removeprefix(f"{folder}/").partition("/")[0]
            if package in _released_packages(folder):
                return True
    return False
