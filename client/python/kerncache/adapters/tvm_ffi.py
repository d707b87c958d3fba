"""tvm-ffi's JIT modules."""

import functools
import os
from collections.abc import Callable
from typing import Any

from . import _ninja
from ._folders import can_write, spare_folder
from ._seams import Seams

_MODULE = "tvm_ffi.cpp.extension"
_VARIABLE = "TVM_FFI_CACHE_DIR"

seams = Seams("tvm-ffi", importers=("tvm_ffi.",))


def _with_spare_folder(original: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(original)
    def build(*args: Any, **kwargs: Any) -> Any:
        if kwargs.get("build_directory") is None:
            folder = os.path.expanduser(os.environ.get(_VARIABLE, "~/.cache/tvm-ffi"))
            if not can_write(folder):
                os.environ[_VARIABLE] = spare_folder("tvm-ffi", folder)
        return original(*args, **kwargs)

    return build


def _install_spare_folder() -> None:
    for name in ("build", "build_inline"):
        seams.replace(_MODULE, name, _with_spare_folder)


seams.install(
    [
        (
            lambda: _ninja.wrap(seams, _MODULE, "build_ninja"),
            "ninja alone decides when a module is rebuilt",
        ),
        (_install_spare_folder, "its modules need a folder that can be written to"),
    ]
)
