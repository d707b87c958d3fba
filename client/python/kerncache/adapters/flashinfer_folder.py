"""A spare folder for FlashInfer, which makes its own on import, just after it has named it."""

import sys
from pathlib import Path

from ._folders import can_write, spare_folder
from ._seams import SeamError, Seams

_MODULE = "flashinfer.jit.env"


def _install() -> None:
    names = vars(sys.modules[_MODULE])
    cache, workspace = names.get("FLASHINFER_CACHE_DIR"), names.get("FLASHINFER_WORKSPACE_DIR")
    if not (isinstance(cache, Path) and isinstance(workspace, Path)):
        raise SeamError(f"this FlashInfer has no {_MODULE}.FLASHINFER_WORKSPACE_DIR")
    if can_write(str(workspace)):
        return
    spare = Path(spare_folder("FlashInfer", str(workspace)))
    for name, value in list(names.items()):
        if isinstance(value, Path) and value.is_relative_to(cache):
            names[name] = spare / value.relative_to(cache)


Seams("FlashInfer", importers=()).install([(_install, "it needs a folder that can be written to")])
