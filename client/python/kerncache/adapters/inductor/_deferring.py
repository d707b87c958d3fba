"""Ranks divide the Triton kernels that Inductor compiles in their own processes.

It does so until its workers are up, and always with one compile thread. A kernel that another
process is compiling becomes a future, as if it had gone to a worker, and the rank takes the next.
"""

import functools
import sys
from contextvars import ContextVar
from types import FrameType
from typing import Any

from ..._errors import BusyError
from .._lease import calling_frame
from ._seams import seams

_ASYNC = "torch._inductor.async_compile"
_GENERATED = "torch._inductor.runtime.compile_tasks."  # the names of the modules that it writes
_deferred_type: Any = None

# Whether a kernel that others are compiling raises BusyError, for the caller to come back to it.
may_defer: ContextVar[bool] = ContextVar("kerncache_may_defer", default=False)


def _compile_now(compile_kernel: Any) -> Any:
    kernel = compile_kernel()
    went_to_a_worker = isinstance(kernel, seams.find(_ASYNC, "CodeCacheFuture"))
    return kernel.result() if went_to_a_worker else kernel


def _will_wait() -> bool:
    """Whether a graph's code is being loaded. Other callers may need the kernel itself."""
    if calling_frame("torch._inductor.codecache", "_load_with_compiled_kernels"):
        return True
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    module = str(frame and frame.f_globals.get("__name__"))
    return frame is not None and module.startswith(_GENERATED) and "wait" in frame.f_code.co_names


def _deferring(original: Any) -> Any:
    def triton(*args: Any, **kwargs: Any) -> Any:
        token = may_defer.set(_will_wait())
        try:
            return original(*args, **kwargs)
        except BusyError:
            again = functools.partial(original, *args, **kwargs)
            return _deferred_type(functools.cache(lambda: _compile_now(again)))
        finally:
            may_defer.reset(token)

    return triton


def _resolving(original: Any) -> Any:
    def wait(self: Any, scope: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        result = original(self, scope, *args, **kwargs)  # which does nothing with one thread
        for name, value in list(scope.items()):
            if isinstance(value, _deferred_type):
                scope[name] = value.result()
        return result

    return wait


def _install() -> None:
    global _deferred_type
    seams.expect(_ASYNC, "AsyncCompile.wait", "self", "scope")
    seams.expect(_ASYNC, "LambdaFuture", "result_fn")
    seams.find(_ASYNC, "CodeCacheFuture")
    _deferred_type = type("DeferredKernel", (seams.find(_ASYNC, "LambdaFuture"),), {})
    seams.replace_method(_ASYNC, "AsyncCompile.wait", _resolving)
    seams.replace_method(_ASYNC, "AsyncCompile.triton", _deferring)


seams.install([(_install, "ranks wait for each other's compiles instead of dividing them")])
