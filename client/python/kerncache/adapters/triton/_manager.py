"""Triton's cache manager: a lease when a kernel is missing, published when it has compiled.

The files always end up in the process's own Triton folder, where Inductor looks for them.
"""

import contextlib
import dataclasses
import functools
import json
import os
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from triton import knobs
from triton.runtime.cache import FileCacheManager

from ... import _outcomes
from ..._errors import BusyError, Error, MissError
from ..._fallback import fall_back, switched_on
from ..._fields import Fields
from ..._groups import Group, get_or_lease
from .._adopted import Found, folder_is_foreign
from .._lease import FrameLease, calling_frame, fail_abandoned
from . import _spare
from ._folder import LocalGroup, Paths, digest, read
from ._kernel_fields import kernel_fields
from ._seams import seams
from ._switches import shares_kernels


class Attempt:
    """One try of the autotuner's sweep at one configuration."""

    def __init__(self) -> None:
        self.sweeping = True  # raise BusyError instead of waiting for another process
        self.key: str | None = None  # the kernel that it went on to compile
        self.error: Exception | None = None  # how that failed


attempt: ContextVar[Attempt | None] = ContextVar("kerncache_attempt", default=None)


class CacheManager(FileCacheManager):  # type: ignore[misc]
    """Triton's file cache, with each kernel compiled by one process on the node."""

    def __init__(self, key: str, override: bool = False, dump: bool = False) -> None:
        super().__init__(key, override=override, dump=dump)
        self._shared = not (override or dump) and shares_kernels()
        self._lease: FrameLease | None = None
        self._compiled: dict[str, bytes] = {}

    def get_group(self, filename: str) -> Paths | None:
        local = LocalGroup.read(self.cache_dir, filename)
        if not self._shared:
            _outcomes.bypass(_subject(filename), "a setting asks for a compile of its own")
            return _if_whole(local, filename)
        trying = attempt.get()
        if trying and trying.error and trying.key == self.key:
            failure, trying.error = trying.error, None
            raise failure
        try:
            return self._shared_group(filename, None if switched_on("KERNCACHE_RECACHE") else local)
        except (BusyError, MissError):
            raise
        except (Error, OSError, ImportError) as error:
            fall_back("library", error, "Triton compiles by itself")
            return _if_whole(local, filename)

    def put(self, data: Any, filename: str, binary: bool = True) -> Any:
        # Keep these very bytes: in a shared folder, another compile may replace the file.
        self._compiled[filename] = data if isinstance(data, bytes) else str(data).encode()
        return super().put(self._compiled[filename], filename, binary)

    def put_group(self, filename: str, group: Paths) -> Any:
        if lease := self._lease and self._lease.take():
            try:
                with lease:
                    self._publish(lease, filename, group)
            except (Error, KeyError) as error:
                fall_back("publish", error, "other processes compile this kernel too")
        compiled, self._compiled = self._compiled, {}
        if not compiled.keys() >= group.keys():
            return super().put_group(filename, group)
        digests = {name: digest(compiled[name]) for name in group}
        return self._put_local(filename, LocalGroup(group, digests))

    def _put_local(self, filename: str, local: LocalGroup) -> Any:
        return super().put(local.to_json(), f"__grp__{filename}", binary=False)

    def _shared_group(self, filename: str, local: LocalGroup | None) -> Paths | None:
        frame = calling_frame("triton.compiler.compiler", "compile")
        if frame is None:
            fall_back("frame", "get_group() was not called by triton.compile()", "it is not shared")
            return _if_whole(local, filename)
        fail_abandoned()  # or a retry would wait for its own first try
        trying = attempt.get()
        # Triton's key leaves out the setting that makes a group smaller.
        key = f"{self.key} {filename} {bool(getattr(knobs.compilation, 'store_binary_only', 0))}"
        fields = functools.partial(kernel_fields, frame)
        # The request for an adopted copy comes first, since it asks no remote store.
        if local and (local.digests is None or local.adopted or folder_is_foreign()):
            found = _found(local, key, filename)
            if found and found.is_adopted():
                return _from_own_folder(local, filename)
        try:
            group = get_or_lease(
                "triton",
                key,
                label=filename.removesuffix(".json"),
                wait=not (trying and trying.sweeping),
                require_hit=True if local else None,
                fields=None if local else fields,
            )
        except (MissError, BusyError):
            if not local:
                raise
            return self._adopt(local, key, filename, fields) or self._shared_group(filename, None)
        if not group.leased:
            with group:
                return self._deliver(group, filename, local)
        if paths := _if_whole(local, filename):  # there is no daemon
            group.close()
            return paths
        self._lease = FrameLease(group, frame)
        if trying:
            trying.key = self.key
        return None

    def _adopt(self, local: LocalGroup, key: str, filename: str, fields: Fields) -> Paths | None:
        found = _found(local, key, filename, fields)
        if found is None:
            return None
        if json.loads(found.files[filename]).get("ir_override"):
            return _from_own_folder(local, filename)
        found.adopt()
        if local.digests and not local.adopted and os.access(self.cache_dir, os.W_OK):
            with contextlib.suppress(OSError):
                self._put_local(filename, dataclasses.replace(local, adopted=True))
        return _from_own_folder(local, filename)

    def _deliver(self, group: Group, filename: str, local: LocalGroup | None) -> Paths:
        """The library has checked the stored files, and Triton's are compared with those."""
        if not os.access(self.cache_dir, os.W_OK):
            if paths := _if_whole(local, filename):
                return paths
            _spare.move(self)
        paths = {name: os.path.join(self.cache_dir, name) for name in group.names}
        stale = [name for name, path in paths.items() if not _holds(path, group, name)]
        for name in stale:
            group.save(name, paths[name])
        if stale or not local or local.paths != paths or local.adopted:
            digests = {name: digest(group.read(name)) for name in paths}
            self._put_local(filename, LocalGroup(paths, digests))
        return paths

    def _publish(self, lease: Group, filename: str, paths: Paths) -> None:
        if json.loads(self._compiled[filename]).get("ir_override"):
            lease.fail()  # the key has that file's path, not its text
            return
        for name in paths:
            lease.add(name, self._compiled[name])
        lease.publish()
        if lease.outcome == "uncached":
            fall_back("daemon", f"{filename} was not stored: {lease.reason}", "the job goes on")


def _if_whole(local: LocalGroup | None, filename: str) -> Paths | None:
    return local.paths if local and local.is_whole(filename) else None


def _subject(filename: str) -> str:
    return f"triton {filename.removesuffix('.json')}"


def _from_own_folder(local: LocalGroup, filename: str) -> Paths:
    _outcomes.found_in_own_folder(_subject(filename), "Triton")
    return local.paths


def _found(
    local: LocalGroup, key: str, filename: str, fields: Fields | None = None
) -> Found | None:
    if not local.is_whole(filename):
        return None
    files = {name: read(path) for name, path in local.paths.items()}
    return Found("triton", key, filename.removesuffix(".json"), files, fields)


def _holds(path: str, group: Group, name: str) -> bool:
    try:
        return read(path) == group.read(name)
    except FileNotFoundError:
        return False


def _default_to_ours(original: Callable[[str], Any]) -> Callable[[str], Any]:
    # Setting the knob instead would hide a TRITON_CACHE_MANAGER that the program sets later.
    @functools.wraps(original)
    def get_cache_manager(key: str) -> Any:
        manager = original(key)
        if type(manager) is FileCacheManager:
            return CacheManager(manager.key)
        if not isinstance(manager, CacheManager):
            cause = f"Triton's cache manager is set to {type(manager).__name__}"
            fall_back("manager", cause, "its kernels do not go through kerncache")
        return manager

    return get_cache_manager


def install() -> None:
    seams.replace("triton.compiler.compiler", "get_cache_manager", _default_to_ours)
