"""Custom operators: what of them PyTorch traces into a graph, and what it only calls."""

import dataclasses
import sys
from collections.abc import Iterator
from importlib.machinery import EXTENSION_SUFFIXES
from typing import Any

import torch
from torch._library.custom_ops import OPDEFS, CustomOpDef
from torch._library.simple_registry import singleton as registry

from . import _registrations
from ._installed import is_released

COLLECTIVES = frozenset(
    {"c10d", "c10d_functional", "_c10d_functional", "_c10d_functional_autograd"}
    | {"_dtensor", "device_mesh", "fsdp", "symm_mem"}
)
_PYTORCH = COLLECTIVES | frozenset(
    {"aten", "prim", "prims", "rngprims", "debugprims", "inductor", "_inductor_debug"}
    | {"mkl", "mkldnn", "onednn", "quantized", "_quantized", "quantized_decomposed"}
    | {"profiler", "streams", "flex_lib"}
)
_DEVICE_KEYS = frozenset({"CPU", "CUDA", "HIP", "XPU", "MPS", "HPU", "MTIA", "PrivateUse1"})
_TRACED_FIELDS = (
    "_abstract_fn",
    "_backward_fn",
    "_setup_context_fn",
    "_torch_dispatch_fns",
    "_vmap_fn",
)


class UnknownCodeError(Exception):
    """A graph depends on something that cannot be put into its key."""


@dataclasses.dataclass
class Operator:
    description: list[str]
    traced: list[Any]
    called: list[Any]
    native: bool  # defined in C++


def name_of(value: Any) -> str | None:
    """NAMESPACE::NAME, if the value is an operator or one of its overloads."""
    if isinstance(value, torch._ops.OpOverload):
        return str(value._schema.name)
    if isinstance(value, torch._ops.OpOverloadPacket):
        return str(value._qualified_op_name)
    if isinstance(value, CustomOpDef):
        return str(value._qualname).partition(".")[0]
    return None


def is_custom(name: str) -> bool:
    return name.partition("::")[0] not in _PYTORCH


def named_by(words: set[str]) -> list[str]:
    """The custom operators that code with these names could reach through torch.ops."""
    names = {name.partition(".")[0] for name in torch._C._dispatch_get_all_op_names()}
    return sorted(name for name in names if set(name.split("::")) <= words and is_custom(name))


def _python_kernels(overload: str) -> Iterator[tuple[str, Any]]:
    """Each dispatch key with its kernel, or with None if that was registered unseen."""
    prefix = overload.replace("::", "/") + "/"
    for place in sorted(place for place in torch.library._impls if place.startswith(prefix)):
        yield place.removeprefix(prefix), _registrations.kernels.get(place)


def _add_overload(operator: Operator, overload: Any) -> None:
    name = overload.name()
    operator.description += [str(overload._schema), *sorted(map(str, overload.tags))]
    operator.native |= name not in torch.library._defs
    operator.traced += [*overload.py_kernels.values(), *overload.python_key_table.values()]

    definition = OPDEFS.get(name)
    if definition is not None:
        operator.traced += [getattr(definition, field) for field in _TRACED_FIELDS]
        operator.description += [repr(v) for k, v in vars(definition).items() if "autocast" in k]
        operator.called.append(definition._init_fn)

    entry = registry.find(name)
    fake = entry.fake_impl.kernel
    operator.traced += [fake and fake.func, entry.torch_dispatch_rules._data]
    for key, kernel in _python_kernels(name):
        operator.description.append(key)
        if key in _DEVICE_KEYS or (fake and key in ("Meta", "CompositeExplicitAutograd")):
            continue
        if definition is not None and key in ("Autograd", "ADInplaceOrView", "BackendSelect"):
            continue  # custom_op()'s own, which call the fields above
        if definition is not None and key.startswith(("Autocast", "FuncTorch")):
            continue
        if kernel is None:
            raise UnknownCodeError(f"a kernel of {name} was registered before kerncache started")
        operator.traced.append(kernel)


def describe(name: str) -> Operator:
    namespace, _, short_name = name.partition("::")
    packet = getattr(getattr(torch.ops, namespace), short_name)
    operator = Operator(description=[name], traced=[], called=[], native=False)
    for overload in sorted(packet.overloads()):
        _add_overload(operator, getattr(packet, overload))
    return operator


def unreleased_libraries() -> list[str]:
    """The files in which the program's own C++ operators may be."""
    namespaces = [getattr(module, "__dict__", {}) for module in list(sys.modules.values())]
    files = {names.get("__file__") for names in namespaces if not _is_inductor_kernel(names)}
    modules = {file for file in files if str(file).endswith(tuple(EXTENSION_SUFFIXES))}
    return sorted(path for path in modules | torch.ops.loaded_libraries if not is_released(path))


def _is_inductor_kernel(names: dict[str, Any]) -> bool:
    return str(names.get("__file__")).endswith(".main.so")
