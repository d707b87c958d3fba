"""Where the libraries and programs that belong to this package are."""

import os

PACKAGE = os.path.dirname(os.path.realpath(__file__))


def prefix() -> str:
    """The folder that holds bin/, lib/ and libexec/."""
    if build := os.environ.get("KERNCACHE_BUILD"):
        return os.path.abspath(build)
    if os.path.isdir(bundled := os.path.join(PACKAGE, "_prefix")):
        return bundled
    raise ImportError(
        f"{PACKAGE} holds no compiled libraries: install the package with pip, "
        "or set KERNCACHE_BUILD to a build folder"
    )


def library_path(name: str) -> str:
    """The path of lib<name>.so."""
    path = os.path.join(prefix(), "lib", f"lib{name}.so")
    if not os.path.exists(path):
        raise ImportError(f"{path} is missing")
    return path
