"""Shared objects and extension modules from C, C++ or CUDA, with Triton's signatures."""

import atexit
import importlib.machinery
import importlib.util
import os
import shutil
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterable, Sequence
from types import ModuleType
from typing import Any

from ._client import Request, Result, StrPath, c_string
from ._errors import CompileError
from ._fallback import log
from ._library import Field, Option, library

Paths = Sequence[StrPath] | None
Words = Sequence[str] | None

_EXTENSIONS = {"c": ".c", "c++": ".cpp", "cuda": ".cu", "hip": ".hip"}
_SOURCE_EXTENSIONS = (".c", ".cc", ".cpp", ".cxx", ".cu", ".hip")
_SUFFIX = importlib.machinery.EXTENSION_SUFFIXES[0]

# A path that was returned may be loaded much later, so its result is held against eviction.
_held: dict[str, Result] = {}
_MOST_HELD = 128


def compile_so_from_src(
    src: str,
    name: str,
    library_dirs: Paths = None,
    include_dirs: Paths = None,
    libraries: Words = None,
    ccflags: Words = None,
    language: str = "c",
) -> str:
    """Returns the path of a shared object built from `src`: "c", "c++", "cuda" or "hip"."""
    build = Build(name, library_dirs, include_dirs, libraries, ccflags)
    return build.from_text(src, language).path()


def compile_so_from_file(
    src_path: StrPath,
    name: str,
    library_dirs: Paths = None,
    include_dirs: Paths = None,
    libraries: Words = None,
    ccflags: Words = None,
) -> str:
    """Returns the path of a shared object built from a .c, .cc, .cpp, .cxx, .cu or .hip file."""
    return Build(name, library_dirs, include_dirs, libraries, ccflags).from_file(src_path).path()


def compile_module_from_src(
    src: str,
    name: str,
    library_dirs: Paths = None,
    include_dirs: Paths = None,
    libraries: Words = None,
    ccflags: Words = None,
    language: str = "c",
) -> ModuleType:
    """Like compile_so_from_src(), and imports the result as the extension module `name`."""
    build = Build(name, library_dirs, include_dirs, libraries, ccflags)
    return build.from_text(src, language).module()


def compile_module_from_file(
    src_path: StrPath,
    name: str,
    library_dirs: Paths = None,
    include_dirs: Paths = None,
    libraries: Words = None,
    ccflags: Words = None,
) -> ModuleType:
    """Like compile_so_from_file(), and imports the result as the extension module `name`."""
    return Build(name, library_dirs, include_dirs, libraries, ccflags).from_file(src_path).module()


def _python_headers() -> str:
    scheme = sysconfig.get_default_scheme()
    # Debian's own scheme points below /usr/local, where its headers are not.
    return sysconfig.get_path("include", "posix_prefix" if scheme == "posix_local" else scheme)


def _triton_settings() -> Any:
    return getattr(sys.modules.get("triton.knobs"), "build", None)


def _backend_headers() -> list[str]:
    folders = getattr(_triton_settings(), "backend_dirs", None)
    if folders is None:
        folders = {os.environ.get(name) for name in ("TRITON_CUDACRT_PATH", "TRITON_CUDART_PATH")}
    return sorted(filter(None, folders))


def _listed(what: str, items: Iterable[StrPath | None] | None) -> list[str]:
    if isinstance(items, str | bytes):
        raise TypeError(f"{what} must be a list, not the string {items!r}")
    return [os.fspath(item) for item in items or () if item is not None]


def _import(name: str, path: str) -> ModuleType:
    loader = importlib.machinery.ExtensionFileLoader(name, path)
    spec = importlib.machinery.ModuleSpec(name, loader, origin=path)
    spec.has_location = True
    module = importlib.util.module_from_spec(spec)
    loader.exec_module(module)
    return module


class Build:
    """One module, as a call describes it."""

    def __init__(
        self, name: str, library_dirs: Paths, include_dirs: Paths, libraries: Words, ccflags: Words
    ) -> None:
        self.name = name
        self.library_dirs = _listed("library_dirs", library_dirs)
        self.include_dirs = _listed("include_dirs", include_dirs)
        self.libraries = _listed("libraries", libraries)
        self.flags = _listed("ccflags", ccflags)
        self.source = ""
        self.text: bytes | None = None
        self.search_its_folder = False
        self.hook: Any = getattr(_triton_settings(), "impl", None)

    def from_text(self, text: str, language: str) -> "Build":
        if language not in _EXTENSIONS:
            raise ValueError(f"language must be one of {', '.join(_EXTENSIONS)}, not {language!r}")
        self.source = self.name + _EXTENSIONS[language]
        self.text = text.encode()
        return self

    def from_file(self, path: StrPath, search_its_folder: bool = True) -> "Build":
        self.search_its_folder = search_its_folder
        self.source = os.path.abspath(path)
        os.stat(self.source)
        if not self.source.endswith(_SOURCE_EXTENSIONS):
            raise ValueError(f"{self.source} does not end in {', '.join(_SOURCE_EXTENSIONS)}")
        return self

    def path(self) -> str:
        if self.hook:
            return self._build_with_hook()
        result = self.get()
        path = result.shared_path(0)
        _held.pop(path, None)
        _held[path] = result
        for oldest in list(_held)[:-_MOST_HELD]:
            _held.pop(oldest, None)
        return path

    def module(self) -> ModuleType:
        if self.hook:
            return _import(self.name, self._build_with_hook())
        result = self.get()
        try:
            return _import(self.name, result.shared_path(0))
        except ImportError as error:
            if result.outcome != "hit":
                raise
            log.warning("kerncache: rebuilding %s, which did not load: %s", self.name, error)
        finally:
            result.close()
        rebuilt = self.get(Option.RECACHE)
        return _import(self.name, rebuilt.shared_path(0))

    def header_folders(self) -> list[str]:
        """The folders that are searched for headers, in that order."""
        own = [os.path.dirname(self.source)] if self.search_its_folder else []
        return [*self.include_dirs, *own, _python_headers(), *_backend_headers()]

    def get(
        self,
        *options: Option,
        receipt: str | None = None,
        meanwhile: Callable[[], object] | None = None,
    ) -> Result:
        """Builds or fetches the module. The file `receipt` gets the list of its inputs.

        meanwhile() is called if that takes a while.
        """
        request = Request(library().kc_request_module(c_string(self.name)), f"module {self.name}")
        if self.text is None:
            request.add(Field.SOURCE_FILE, self.source)
            if not self.search_its_folder:
                request.set(Option.NO_SOURCE_FOLDER)
        else:
            request.add_source(self.source, self.text)
        for field, values in (
            (Field.SUFFIX, [_SUFFIX]),
            (Field.LIBRARY, self.libraries),
            (Field.LIBRARY_DIR, self.library_dirs),
            (Field.INCLUDE_DIR, self.header_folders()),
            (Field.FLAG, self.flags),
            (Field.RECEIPT, [receipt] if receipt else []),
        ):
            for value in values:
                request.add(field, value)
        for option in options:
            request.set(option)
        request.meanwhile = meanwhile
        try:
            result = request.get()
        except CompileError as error:
            _name_missing_package(error)
            raise
        if result.outcome != "hit" and sys.stderr:
            sys.stderr.write(result.diagnostics)
        return result

    def _build_with_hook(self) -> str:
        """Nobody knows what triton.knobs.build.impl reads, so what it builds is not stored."""
        folder, owner = tempfile.mkdtemp(prefix="kerncache-"), os.getpid()

        @atexit.register
        def remove() -> None:
            if os.getpid() == owner:
                shutil.rmtree(folder, ignore_errors=True)

        source = os.path.join(folder, self.source)
        if self.text is not None:
            with open(source, "wb") as file:
                file.write(self.text)
        arguments = (self.library_dirs, self.include_dirs, self.libraries)
        return str(self.hook(self.name, source, folder, *arguments))


def _name_missing_package(error: CompileError) -> None:
    headers = _python_headers()
    if "Python.h" in error.diagnostics and not os.path.exists(os.path.join(headers, "Python.h")):
        python = f"python{sys.version_info.major}.{sys.version_info.minor}"
        error.args = (
            f"{error.args[0]}: Python.h is not in {headers}; install {python}-dev "
            f"(Debian, Ubuntu) or {python}-devel (Fedora, RHEL)",
        )
