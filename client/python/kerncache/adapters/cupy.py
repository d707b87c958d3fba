"""CuPy: its NVRTC compiles go through the cache, in place of its own folder of kernels.

That folder's key leaves out the headers that a kernel includes. So a module is first compiled in
CuPy's mode without a disk, with NVRTC's calls answered here. If one cannot be, CuPy starts again
as it would alone, with its folder and its own errors.
"""

import functools
import hashlib
import inspect
import os
import re
import sys
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from .. import _outcomes
from .._nvrtc import NvrtcResult
from . import _overlap
from ._nvrtc import Unanswered, library_name, try_compile
from ._seams import SeamError, Seams

_COMPILER = "cupy.cuda.compiler"
_KERNEL = re.compile(r"__global__\s+void\s+(\w+)")
_FORMATS = {"cubin": "cubin", "ptx": "ptx", "lto": "ltoir"}  # by CuPy's name

seams = Seams("CuPy", ("cupy.",))
_answering = ContextVar("answering", default=False)
_nothing_is_stored = False


class _NotAnsweredError(Exception):
    """Unwinds CuPy's first attempt."""


def _is_ours(compiler: Any, call: dict[str, Any]) -> bool:
    if _nothing_is_stored or call["backend"] != "nvrtc":
        return False
    # Jitify runs NVRTC many times to find headers, which only CuPy's folder spares it.
    if call["jitify"] or "-DCUPY_USE_JITIFY" in call["options"]:
        return False
    backend = getattr(compiler, "_kernel_cache_backend", None)
    if backend is not None and type(backend).__name__ != "DiskKernelCacheBackend":
        return False
    return not (call["cache_in_memory"] or os.environ.get("CUPY_CACHE_SAVE_CUDA_SOURCE"))


def _without_folder(original: Callable[..., Any]) -> Callable[..., Any]:
    compiler, signature = sys.modules[_COMPILER], inspect.signature(original)
    if not {"options", "backend", "cache_in_memory", "jitify"} <= set(signature.parameters):
        raise seams.other_arguments(original.__name__)

    @functools.wraps(original)
    def compile_module(*arguments: Any, **keywords: Any) -> Any:
        call = signature.bind(*arguments, **keywords)
        call.apply_defaults()
        if _is_ours(compiler, call.arguments):
            call.arguments["cache_in_memory"] = True
            token = _answering.set(True)
            try:
                return original(*call.args, **call.kwargs)
            except _NotAnsweredError:
                pass
            finally:
                _answering.reset(token)
        else:
            _outcomes.bypass("cupy", "this compile is left to CuPy's own cache")
        return original(*arguments, **keywords)

    return compile_module


def _source_name(source: str) -> str:
    """CuPy's own name lies in a temporary folder that is gone, so no header is found beside it."""
    return f"/nonexistent/{hashlib.sha256(source.encode()).hexdigest()[:40]}.cu"


def _ask(program: Any, options: Any) -> NvrtcResult | Unanswered:
    global _nothing_is_stored
    kernel = _KERNEL.search(program.src)
    # CuPy compiles an empty source first. If even that is not stored, its own folder does better.
    is_first = not program.src
    result = try_compile(
        library_name(*seams.find(_COMPILER, "_get_nvrtc_version")()),
        program.src,
        _source_name(program.src),
        options,
        program.name_expressions or (),
        label=f"cupy {kernel[1] if kernel else 'module'}",
        may_overlap=not is_first,
    )
    if is_first and isinstance(result, NvrtcResult) and result.outcome == "uncached":
        _nothing_is_stored = True
        return Unanswered.REFUSED
    return result


def _through_cache(original: Callable[..., Any]) -> Callable[..., Any]:
    def compile_here(program: Any, options: Any, log_stream: Any) -> Any:
        twin = type(program)(program.src, _source_name(program.src))
        twin.name_expressions, twin.method = program.name_expressions, program.method
        try:
            return original(twin, options, log_stream)
        except seams.find(_COMPILER, "CompileException"):
            raise _NotAnsweredError from None

    def compile(program: Any, options: Any = (), log_stream: Any = None) -> Any:
        if not _answering.get():
            return original(program, options, log_stream)
        known = program.method in _FORMATS
        result = _ask(program, options) if known else Unanswered.REFUSED
        if result is Unanswered.OVERLAPPED:
            return compile_here(program, options, log_stream)
        if not isinstance(result, NvrtcResult):
            raise _NotAnsweredError
        if log_stream is not None:
            log_stream.write(result.log)
        return getattr(result, _FORMATS[program.method]), result.lowered_names or None

    return compile


def _install() -> None:
    seams.find(_COMPILER, "_get_nvrtc_version")
    seams.find(_COMPILER, "CompileException")
    seams.expect(_COMPILER, "_NVRTCProgram.compile", None, "options", "log_stream")
    stored = seams.find(_COMPILER, "_NVRTCProgram.__init__").__code__.co_names
    if not {"src", "name_expressions", "method"} <= set(stored):
        raise SeamError("this CuPy's _NVRTCProgram has other attributes")
    seams.replace(_COMPILER, "_compile_with_cache_cuda", _without_folder)
    seams.replace_method(_COMPILER, "_NVRTCProgram.compile", _through_cache)
    _overlap.announce()


seams.install([(_install, "it keeps its own cache")])
