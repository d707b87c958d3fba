"""Keeps Triton's ptxas away from the cache, which stores the whole kernel that the cubin is in.

Traced and stored by itself, ptxas would slow each cold compile and never hit.
"""

import os
import subprocess
import sys
from typing import Any

_BACKEND = "triton.backends.nvidia.compiler"
_NESTED_MARKER = "KERNCACHE_NESTED"  # as in base/paths.h: the launcher runs the program directly


class _DirectSubprocess:
    """The module `subprocess`, as Triton's back end sees it."""

    def __getattr__(self, name: str) -> Any:
        return getattr(subprocess, name)

    def run(self, *args: Any, **kwargs: Any) -> Any:
        kwargs["env"] = {_NESTED_MARKER: "1", **(kwargs.get("env") or os.environ)}
        return subprocess.run(*args, **kwargs)


def install() -> None:
    names = getattr(sys.modules.get(_BACKEND), "__dict__", {})  # some builds have no such back end
    if names.get("subprocess") is subprocess:
        names["subprocess"] = _DirectSubprocess()
