"""PyTorch's torch.cuda._compile_kernel(): its calls of NVRTC, through ctypes, reach the cache."""

import ctypes
import functools
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ._seams import Seams

if TYPE_CHECKING:
    from .._nvrtc import NvrtcResult

seams = Seams("PyTorch", ())


class _Nvrtc:
    """Stands for libnvrtc during one compile. NVRTC's own program is made, but not compiled."""

    def __init__(self, library: ctypes.CDLL) -> None:
        self._library = library
        self._source: tuple[bytes, bytes] | None = None
        self._expressions: list[bytes] = []
        self._result: NvrtcResult | None = None
        self._compile: Callable[[], int] = lambda: 0
        self._lowered: list[bytes] = []  # which the caller has pointers to
        self.nvrtcDestroyProgram = library.nvrtcDestroyProgram

    def __getattr__(self, name: str) -> Any:
        if self._result:  # a question that is not answered here needs the real compile
            self._result = None
            self._compile()
        return getattr(self._library, name)

    def nvrtcCreateProgram(
        self, program: Any, source: bytes, name: bytes, header_count: int, *headers: Any
    ) -> Any:
        self._source = None if header_count else (source, name)
        self._expressions, self._result = [], None
        return self._library.nvrtcCreateProgram(program, source, name, header_count, *headers)

    def nvrtcAddNameExpression(self, program: Any, expression: bytes) -> Any:
        self._expressions.append(expression)
        return self._library.nvrtcAddNameExpression(program, expression)

    def nvrtcCompileProgram(self, program: Any, count: int, options: Any) -> int:
        from ._nvrtc import Unanswered, try_compile  # late, since every `import torch` comes here

        self._compile = lambda: self._library.nvrtcCompileProgram(program, count, options)
        if self._source:
            library = os.fspath(self._library._name)
            result = try_compile(library, *self._source, options[:count], self._expressions)
            self._result = None if isinstance(result, Unanswered) else result
        return 0 if self._result else self._compile()

    def nvrtcGetCUBINSize(self, program: Any, size: Any) -> Any:
        if not self._result:
            return self._library.nvrtcGetCUBINSize(program, size)
        ctypes.cast(size, ctypes.POINTER(ctypes.c_size_t))[0] = len(self._result.cubin)
        return 0

    def nvrtcGetCUBIN(self, program: Any, cubin: Any) -> Any:
        if not self._result:
            return self._library.nvrtcGetCUBIN(program, cubin)
        ctypes.memmove(cubin, self._result.cubin, len(self._result.cubin))
        return 0

    def nvrtcGetLoweredName(self, program: Any, expression: bytes, name: Any) -> Any:
        if not self._result or expression not in self._expressions:
            return self.__getattr__("nvrtcGetLoweredName")(program, expression, name)
        self._lowered.append(self._result.lowered_names[expression].encode())
        ctypes.cast(name, ctypes.POINTER(ctypes.c_char_p))[0] = self._lowered[-1]
        return 0


def _standing_in(original: Callable[[], ctypes.CDLL]) -> Callable[[], Any]:
    return functools.wraps(original)(lambda: _Nvrtc(original()))


def _install() -> None:
    seams.find("torch.cuda._utils", "_nvrtc_compile")
    seams.replace("torch.cuda._utils", "_get_nvrtc_library", _standing_in)


seams.install([(_install, "_compile_kernel() runs without the cache")])
