"""The adapter for torch.compile: its graphs, its Triton compiles and its CPU back end.

Each part is loaded with the module of PyTorch that it changes.
"""

import importlib

from .. import after_import

_PARTS = {
    "_registrations": "torch.library",
    "_graphs": "torch._functorch._aot_autograd.autograd_cache",
    "_deferring": "torch._inductor.async_compile",
    "_ptxas": "torch._inductor.async_compile",
    "_sweep": "torch._inductor.runtime.triton_heuristics",
    "_descent": "torch._inductor.runtime.triton_heuristics",
    "_isa": "torch._inductor.cpp_builder",
}


def _load_with(module: str, part: str) -> None:
    after_import(module, "PyTorch", lambda: importlib.import_module(f".{part}", __name__))


for _part, _module in _PARTS.items():
    _load_with(_module, _part)
