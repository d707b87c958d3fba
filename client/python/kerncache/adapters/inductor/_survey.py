"""One pass over a graph, for what it depends on beyond its own text."""

import dataclasses
import functools
from collections.abc import Iterable
from types import FunctionType
from typing import Any

import torch
from torch._higher_order_ops.triton_kernel_wrap import kernel_side_table
from torch._subclasses import FakeTensor

from . import _code, _operators
from ._extensions import foreign_extensions
from ._installed import is_pytorch_or_python

_PLAIN_TENSORS = (torch.Tensor, torch.nn.Parameter, FakeTensor)
_CASTS = ("float", "double", "half", "bfloat16")


@dataclasses.dataclass
class Survey:
    operators: set[str] = dataclasses.field(default_factory=set)  # the custom ones
    code: list[Any] = dataclasses.field(default_factory=list)  # from outside PyTorch
    accelerators: set[Any] = dataclasses.field(default_factory=set)
    has_cpu_arrays: bool = False
    communicates: bool = False
    uses_default_dtype: bool = False

    @property
    def on_cpu(self) -> bool:
        """Scalars beside an accelerator's tensors get neither vector code nor threads."""
        return self.has_cpu_arrays or not self.accelerators

    @property
    def has_foreign_code(self) -> bool:
        return bool(self.operators or self.code)

    @functools.cached_property
    def digest_of_code(self) -> str:
        """Raises UnknownCodeError if the foreign code cannot be described."""
        return _code.digest(self.code, self.operators)


def tensors_of(node: Any) -> list[Any]:
    value = node.meta.get("val", node.meta.get("example_value"))
    values = value if isinstance(value, (list, tuple)) else [value]
    return [each for each in values if isinstance(each, torch.Tensor)]


def _note_code(survey: Survey, code: Any) -> None:
    survey.communicates |= str(code.__module__).startswith("torch.distributed")
    if not is_pytorch_or_python(_code.file_of(code)) and code not in survey.code:
        survey.code.append(code)


def _note_tensor(survey: Survey, tensor: Any) -> None:
    if type(tensor) not in _PLAIN_TENSORS:
        _note_code(survey, type(tensor))
        for name in tensor.__tensor_flatten__()[0] if hasattr(tensor, "__tensor_flatten__") else ():
            if isinstance(inner := getattr(tensor, name), torch.Tensor):
                _note_tensor(survey, inner)
    device = tensor.fake_device if isinstance(tensor, FakeTensor) else tensor.device
    if device.type == "cpu":
        survey.has_cpu_arrays |= tensor.ndim > 0
    elif device.type != "meta":
        survey.accelerators.add(device)


def _note_call(survey: Survey, node: Any) -> None:
    # A higher-order operator, such as auto_functionalized, takes another as an argument.
    for value in (node.target, *node.args[:2]):
        if name := _operators.name_of(value):
            survey.communicates |= name.partition("::")[0] in _operators.COLLECTIVES
            if _operators.is_custom(name):
                survey.operators.add(name)
    if isinstance(node.target, (FunctionType, type)):
        _note_code(survey, node.target)
    if "kernel_idx" in node.kwargs:
        survey.code.append(kernel_side_table.get_kernel(node.kwargs["kernel_idx"]))


def _takes_default_dtype(node: Any) -> bool:
    """Whether the call makes floating-point numbers without being told or given their type."""
    if not any(tensor.dtype.is_floating_point for tensor in tensors_of(node)):
        return False
    for source in node.all_input_nodes:
        if any(tensor.dtype.is_floating_point for tensor in tensors_of(source)):
            return False
    arguments = (*node.args, *node.kwargs.values())
    return node.target not in _CASTS and not any(isinstance(a, torch.dtype) for a in arguments)


def survey_graph(root: Any, inputs: Iterable[Any]) -> Survey:
    survey = Survey(code=list(foreign_extensions()))
    for value in inputs:
        if isinstance(value, torch.Tensor):
            _note_tensor(survey, value)
    for module in root.modules():
        if not isinstance(module, torch.fx.GraphModule):
            _note_code(survey, type(module))
            continue
        for node in module.graph.nodes:
            for tensor in tensors_of(node):
                _note_tensor(survey, tensor)
            if node.op.startswith("call"):
                _note_call(survey, node)
                survey.uses_default_dtype |= _takes_default_dtype(node)
    return survey
