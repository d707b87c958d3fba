"""A graph's label and fields: what a person knows it by, and what PyTorch's key for it holds."""

import re
from typing import Any

import torch
from torch._guards import TracingContext
from torch._inductor import config

from ..._fields import Digest, Pairs
from .._described import distinct, tensor_fields
from ..tuning._values import describe
from . import _facts
from ._installed import is_pytorch_or_python
from ._survey import Survey, tensors_of

_MOST_SETTINGS = 24
_WRAPPER = re.compile(r"/_dynamo/|/nn/modules/module\.py$")
# Variables can change the defaults of these.
_MODES = ("max_autotune", "coordinate_descent_tuning", "triton.cudagraphs", "freezing")


def _traced_code() -> list[Any]:
    """The Python code that Dynamo traced, without PyTorch's own."""
    traced = getattr(TracingContext.try_get(), "traced_code", ())
    return [code for code in traced if not is_pytorch_or_python(code.co_filename)]


def label_of(part: str) -> str:
    """It must be the same for the next version of the graph, which `why` finds by the label."""
    traced = list(getattr(TracingContext.try_get(), "traced_code", ()))
    # Dynamo lists the frame, and then each call as it returns. The frame of a module of PyTorch's
    # own is a wrapper's.
    outermost_first = [*traced[:1], *reversed(traced[1:])]
    code = next((each for each in outermost_first if not _WRAPPER.search(each.co_filename)), None)
    name = getattr(code, "co_qualname", code.co_name) if code else "unnamed"
    return f"graph_{name.rpartition('<locals>.')[2]}{part}"


def _settings() -> Pairs:
    settings = config.save_config_portable()
    chosen = [
        (name, value)
        for name, value in settings.items()
        if isinstance(value, bool | int | float | str)
        and (value != config._config[name].default or (value and name in _MODES))
    ]
    yield from chosen[:_MOST_SETTINGS]
    yield "configuration of Inductor", Digest(describe(settings), derived=True)


def graph_fields(module: Any, static_inputs: Any, survey: Survey) -> Pairs:
    """Only during the graph's look-up. `static_inputs` has the positions of its parameters."""
    inputs: list[Any] = []
    parameters: list[Any] = []
    for position, node in enumerate(module.graph.find_nodes(op="placeholder")):
        for tensor in tensors_of(node):
            is_static = position in static_inputs or isinstance(tensor, torch.nn.Parameter)
            (parameters if is_static else inputs).append(tensor)
    tensors = [*inputs, *parameters]
    yield "source", Digest(describe(list(dict.fromkeys(_traced_code()))))
    yield from tensor_fields(inputs)
    yield "device", distinct(tensor.device for tensor in tensors)
    yield "requires_grad", any(tensor.requires_grad for tensor in tensors)
    yield "torch", torch.__version__
    yield from _facts.fields(survey)
    strides = [tensor.stride() for tensor in inputs]
    yield "layout of its inputs", Digest(strides, derived=True)
    kinds = [(tensor.shape, tensor.dtype) for tensor in parameters]
    yield "shapes or dtypes of its parameters", Digest(kinds, derived=True)
    yield "traced graph", Digest(module.code, derived=True)
    yield from _settings()
