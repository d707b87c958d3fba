"""Whether a C module is built from files of the user's, as far as its call and its text show.

That is all there is to know of a module that Triton built without kerncache.
"""

import os
import re
from collections.abc import Iterator

import triton

from ..._modules import Build
from ._folder import read

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*[<"]([^>"\n\0]+)', re.MULTILINE)
_FOLDER_FLAGS = ("-I", "-isystem", "-iquote", "-idirafter", "-L")


def _flagged_folders(flags: list[str]) -> Iterator[str]:
    for flag, following in zip(flags, [*flags[1:], ""], strict=False):
        for prefix in _FOLDER_FLAGS:
            if flag.startswith(prefix):
                yield flag.removeprefix(prefix) or following


def _is_users(path: str) -> bool:
    package = os.path.dirname(os.path.abspath(triton.__file__))
    return os.path.isfile(path) and not os.path.abspath(path).startswith(package + os.sep)


def has_user_files(build: Build) -> bool:
    """Whether the call leads to a header, a static library or another file outside Triton."""
    folders = [*build.include_dirs, *build.library_dirs, *_flagged_folders(build.flags)]
    text = build.text
    if text is None:
        text = read(build.source)
        folders.append(os.path.dirname(build.source))
    names = [os.fsdecode(name) for name in _INCLUDE.findall(text)]
    names += [name if name.endswith(".a") else f"lib{name}.a" for name in build.libraries]
    paths = [os.path.join(folder, name) for folder in folders for name in names]
    return any(map(_is_users, [*paths, *build.flags]))
