"""Triton's C modules: kept in its folder under its own keys, and built through the traced path.

Triton's own functions run as ever. When one asks its cache for the module, the adapter first makes
sure that the folder holds a fresh one. Triton's key knows only the source, so a receipt beside the
module lists the headers, the libraries and the compiler.
"""

import contextlib
import functools
import inspect
import os
import tempfile
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from triton import knobs
from triton.runtime import build, cache
from triton.runtime.cache import FileCacheManager

from ... import _outcomes
from ..._context import setting
from ..._errors import CompileError, Error, MissError
from ..._fallback import fall_back, switched_on
from ..._groups import get_or_lease
from ..._modules import Build
from .. import _receipts
from .._adopted import Found
from .._receipts import Checker, Row, State
from ._folder import is_whole_elf, read
from ._manager import CacheManager
from ._seams import seams
from ._user_files import has_user_files

_CALLS = (
    "compile_module_from_src",
    "compile_module_from_file",
    "compile_so_from_src",
    "compile_so_from_file",
)
_NAMESPACE = "triton-module"  # of modules that were adopted and then exported
_LISTS = ("library_dirs", "include_dirs", "libraries", "ccflags")

_call: ContextVar[dict[str, Any] | None] = ContextVar("kerncache_module_call", default=None)

# dlopen() goes by name, so a path cannot serve this process for a second content.
_first_seen: dict[str, bytes] = {}


class _ModuleFolder:
    """Triton's cache manager, for one call that builds a C module."""

    def __init__(self, manager: Any, arguments: dict[str, Any]) -> None:
        self._manager = manager
        self._arguments = arguments

    def __getattr__(self, name: str) -> Any:
        return getattr(self._manager, name)

    def get_file(self, filename: str) -> str | None:
        try:
            return _Module(self._manager, filename, _describe(self._arguments)).path()
        except (CompileError, MissError):
            raise
        except Exception as error:
            fall_back("build", error, "Triton builds its C modules itself")
        path: str | None = self._manager.get_file(filename)
        return path


def _describe(arguments: dict[str, Any]) -> Build:
    lists = [arguments.get(name) for name in _LISTS]
    described = Build(arguments["name"], *lists)
    if "src" in arguments:
        return described.from_text(arguments["src"], arguments.get("language", "c"))
    return described.from_file(arguments["src_path"], search_its_folder=False)


def _hash_triton() -> None:
    """Triton's first compile needs this hash, which takes as long as its first module's build."""
    with contextlib.suppress(Exception):  # that compile meets it again
        cache.triton_key()


class _Module:
    """One module in Triton's folder, with its receipt."""

    def __init__(self, manager: Any, filename: str, described: Build) -> None:
        self._manager, self._filename, self._build = manager, filename, described
        self._receipt_name = f".{filename}.receipt"

    def path(self) -> str:
        """The path of a fresh module, or of the old one if no new one can be built."""
        path: str | None = self._manager.get_file(self._filename)
        if path is None:
            try:
                return self._replace()
            except Error:
                path = self._unpack_exported()
                if path is None:
                    raise
        content = read(path)
        _first_seen.setdefault(path, _receipts.digest(content))
        if switched_on("KERNCACHE_RECACHE") or not is_whole_elf(content):
            return self._replace()
        state = self._check(content)
        if state is State.CHANGED:
            return self._replace()
        if state is State.UNSURE:
            try:
                return self._replace()
            except Error as error:  # Triton alone would load the module, even without a compiler
                fall_back("old module", error, f"{path} is used as it was built")
        _outcomes.found_in_own_folder(f"module {self._build.name}", "Triton")
        self._adopt(content)
        return self._loadable(path, content)

    def _group_key(self) -> str:
        return f"{self._manager.key} {self._filename}"

    def _adopt(self, content: bytes) -> None:
        files = {"module": content}
        with contextlib.suppress(FileNotFoundError):
            files["receipt"] = read(os.path.join(self._manager.cache_dir, self._receipt_name))
        found = Found(_NAMESPACE, self._group_key(), self._build.name, files)
        if "receipt" in files:
            found.adopt_with_others()
        else:
            found.adopt()

    def _unpack_exported(self) -> str | None:
        """Puts the module from another node's folder into this one, where it is checked as such."""
        try:
            group = get_or_lease(
                _NAMESPACE, self._group_key(), label=self._build.name, require_hit=True
            )
        except MissError:
            return None
        with group:
            if group.leased:  # there is no daemon
                return None
            if "receipt" in group.names:
                self._manager.put(group.read("receipt"), self._receipt_name)
            return str(self._manager.put(group.read("module"), self._filename))

    def _call_row(self) -> Row:
        """What the module depends on besides files. Triton 3.6 has none of it in its key."""
        described = self._build
        folders = (described.library_dirs, described.header_folders())
        compilers = (os.environ.get("CC"), os.environ.get("CXX"))
        call = ascii((described.source, folders, described.libraries, described.flags, compilers))
        return (b"call", _receipts.digest(call.encode()), b"", b"")

    def _check(self, content: bytes) -> State:
        rows = _receipts.read(os.path.join(self._manager.cache_dir, self._receipt_name))
        if not rows:  # Triton built it
            return State.UNSURE if has_user_files(self._build) else State.SAME
        outputs = _receipts.values(rows, b"output").values()  # none if the build was not stored
        if self._call_row() not in rows or _receipts.digest(content) not in outputs:
            return State.UNSURE
        return Checker(os.curdir).check(rows)

    def _replace(self) -> str:
        with tempfile.TemporaryDirectory(prefix="kerncache-") as folder:
            receipt = os.path.join(folder, "receipt")
            result = self._build.get(receipt=receipt, meanwhile=_hash_triton)
            with contextlib.closing(result):
                content = read(result.shared_path(0))
            rows = _receipts.read(receipt)
        self._manager.put(_receipts.encode([*rows, self._call_row()]), self._receipt_name)
        return self._loadable(self._manager.put(content, self._filename), content)

    def _loadable(self, path: str, content: bytes) -> str:
        """`path`, or a copy if this process may have loaded something else from there."""
        digest = _receipts.digest(content)
        if _first_seen.setdefault(path, digest) == digest:
            return path
        return str(self._manager.put(content, f"{digest[:16].decode()}-{self._filename}"))


def _noting_arguments(original: Callable[..., Any]) -> Callable[..., Any]:
    signature = inspect.signature(original)

    @functools.wraps(original)
    def call(*args: Any, **kwargs: Any) -> Any:
        with setting(_call, signature.bind(*args, **kwargs).arguments):
            return original(*args, **kwargs)

    return call


def _with_fresh_module(original: Callable[[str], Any]) -> Callable[[str], Any]:
    @functools.wraps(original)
    def get_cache_manager(key: str) -> Any:
        manager, arguments = original(key), _call.get()
        left_alone = getattr(knobs.build, "impl", None) or switched_on("KERNCACHE_DISABLE")
        is_users = type(manager) not in (FileCacheManager, CacheManager)
        if arguments is None or left_alone or is_users:
            return manager
        return _ModuleFolder(manager, arguments)

    return get_cache_manager


def install() -> None:
    names = [name for name in _CALLS if hasattr(build, name)] or _CALLS  # 3.6 has only the first
    for name in names:
        parameters = inspect.signature(seams.find(build.__name__, name)).parameters
        if not parameters.keys() <= {"src", "src_path", "name", "language", *_LISTS}:
            raise seams.other_arguments(name)
    # Only this module's name for it: the kernels and the autotuner have uses of their own.
    build.get_cache_manager = _with_fresh_module(seams.find(build.__name__, "get_cache_manager"))
    for name in names:
        seams.replace(build.__name__, name, _noting_arguments)
