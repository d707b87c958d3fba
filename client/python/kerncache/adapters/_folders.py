"""A spare folder for a framework whose own cannot be written to, as in a read-only home."""

import functools
import os
import stat
import tempfile

from .._fallback import fall_back


def can_write(folder: str) -> bool:
    """Makes the folder if it is missing."""
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError:
        return False
    return os.access(folder, os.W_OK | os.X_OK)


@functools.cache
def _private_folder() -> str:
    """The same for all of a user's processes. Code is loaded from it, so it must be the user's."""
    folder = os.path.join(tempfile.gettempdir(), f"kerncache-frameworks-{os.geteuid()}")
    os.makedirs(folder, mode=0o700, exist_ok=True)
    status = os.lstat(folder)
    if stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid() and not status.st_mode & 0o77:
        return folder
    return tempfile.mkdtemp(prefix="kerncache-frameworks-")


def spare_folder(framework: str, unwritable: str) -> str:
    """The folder that the framework gets in place of `unwritable`. The first call warns."""
    folder = os.path.join(_private_folder(), framework.lower())
    os.makedirs(folder, exist_ok=True)
    fall_back(
        f"{framework}: folder", f"{framework} cannot write to {unwritable}", f"it uses {folder}"
    )
    return folder
