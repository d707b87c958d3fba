"""Lets Triton go on where its folder cannot be written to. What that folder holds is still used."""

import errno
import functools
import os
from typing import Any

from triton import knobs
from triton.runtime.cache import FileCacheManager

from .._folders import spare_folder
from ._seams import seams

_UNWRITABLE = (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOSPC, errno.EDQUOT)


def move(manager: Any) -> None:
    """Gives a FileCacheManager the spare folder for its key."""
    manager.cache_dir = os.path.join(spare_folder("Triton", knobs.cache.dir), manager.key)
    manager.lock_path = os.path.join(manager.cache_dir, "lock")
    os.makedirs(manager.cache_dir, exist_ok=True)


def install() -> None:
    init = seams.find("triton.runtime.cache", "FileCacheManager.__init__")
    put = seams.find("triton.runtime.cache", "FileCacheManager.put")

    @functools.wraps(init)
    def init_anywhere(self: Any, key: str, override: bool = False, dump: bool = False) -> None:
        try:
            init(self, key, override=override, dump=dump)
        except OSError:
            if dump:  # the user means to read these files
                raise
            move(self)

    @functools.wraps(put)
    def put_anywhere(self: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return put(self, *args, **kwargs)
        except OSError as error:
            is_cache = self.cache_dir == os.path.join(knobs.cache.dir, self.key)
            if error.errno not in _UNWRITABLE or not is_cache:
                raise
        move(self)
        return put(self, *args, **kwargs)

    FileCacheManager.__init__ = init_anywhere
    FileCacheManager.put = put_anywhere
