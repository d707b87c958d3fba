"""Where the libraries and programs that belong to this package are."""

import os
import sys

PACKAGE = os.path.dirname(os.path.abspath(__file__))
_BELOW_PREFIX = "/libexec/kerncache/python/kerncache"  # where CMake puts the package


def prefix() -> str:
    """The folder that holds bin/, lib/ and libexec/."""
    for folder in sys.modules["kerncache"].__path__:  # an editable install has two
        if os.path.isdir(bundled := os.path.join(os.path.abspath(folder), "_prefix")):
            return bundled
    if PACKAGE.endswith(_BELOW_PREFIX):
        return PACKAGE.removesuffix(_BELOW_PREFIX) or "/"
    if build := os.environ.get("KERNCACHE_BUILD"):
        return os.path.abspath(build)
    raise ImportError(
        f"{PACKAGE} holds no compiled libraries: install the package with pip, "
        "or set KERNCACHE_BUILD to a build folder"
    )


def library_path(name: str) -> str:
    """The path of lib<name>.so.0: the name without a number is only in a development package."""
    top = prefix()
    for folder in ("lib", "lib64", f"lib/{os.uname().machine}-linux-gnu"):
        if os.path.exists(path := os.path.join(top, folder, f"lib{name}.so.0")):
            return path
    raise ImportError(f"lib{name}.so.0 is missing from {top}")
