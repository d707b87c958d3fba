"""Whether a file of Python is known by the version of an installed distribution."""

import functools
import os
import re
import sys

import torch

from .._host import records

_STANDARD_LIBRARY = os.path.dirname(os.__file__) + "/"
_TORCH = os.path.dirname(torch.__file__) + "/"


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
    for record in records(folder):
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
