"""PyTorch's C++ and CUDA extensions."""

import functools
import os
import sys
from collections.abc import Callable
from typing import Any

import torch

from . import _ninja
from ._folders import can_write, spare_folder
from ._seams import Seams

_MODULE = "torch.utils.cpp_extension"

seams = Seams("PyTorch", importers=())


def _install_baton() -> None:
    if hasattr(sys.modules[_MODULE], "FileBaton"):  # later releases use flock()
        from ._baton import Baton

        seams.replace(_MODULE, "FileBaton", lambda original: Baton)


def _with_spare_folder(original: Callable[..., str]) -> Callable[..., str]:
    @functools.wraps(original)
    def get_build_directory(name: str, *args: Any, **kwargs: Any) -> str:
        try:
            folder = original(name, *args, **kwargs)
        except OSError as error:
            folder = str(error.filename)
        else:
            if can_write(folder):
                return folder
        versions = f"{sys.implementation.cache_tag}_{torch.__version__}"
        folder = os.path.join(spare_folder("PyTorch", folder), versions, name)
        os.makedirs(folder, exist_ok=True)
        return folder

    return get_build_directory


seams.install(
    [
        (_install_baton, "a killed build of an extension leaves its lock"),
        (
            lambda: _ninja.wrap(seams, _MODULE, "_run_ninja_build"),
            "ninja alone decides when an extension is rebuilt",
        ),
        (
            lambda: seams.replace(_MODULE, "_get_build_directory", _with_spare_folder),
            "extensions need a folder that can be written to",
        ),
    ]
)
