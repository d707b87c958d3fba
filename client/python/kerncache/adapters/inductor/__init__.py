"""The adapter for torch.compile: its graphs, its Triton compiles and its CPU back end.

Each part is loaded with the module of PyTorch that it changes.
"""

import importlib

from .. import after_import

_PARTS = {
    "torch.library": "_registrations",
    "torch._functorch._aot_autograd.autograd_cache": "_graphs",
    "torch._inductor.async_compile": "_deferring",
    "torch._inductor.runtime.triton_heuristics": "_sweep",
    "torch._inductor.cpp_builder": "_isa",
}


def _load_with(module: str, part: str) -> None:
    after_import(module, "PyTorch", lambda: importlib.import_module(f".{part}", __name__))


for _module, _part in _PARTS.items():
    _load_with(_module, _part)
