"""A digest of the Python code, and of the values, that some functions can reach.

Released code is known by its name. In other code the walk follows closures, defaults, imports, the
globals that it names, and those attributes of any object whose names occur in any code reached.
File names and line numbers are left out, so that a checkout can move and its other lines change.
"""

import contextvars
import dis
import enum
import functools
import hashlib
import importlib.util
import inspect
import logging
import numbers
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import torch
from torch.utils._python_dispatch import _disable_current_modes

from . import _operators
from ._installed import is_released
from ._operators import UnknownCodeError

_MOST_VALUES = 100_000
_MOST_TENSOR_BYTES = 1 << 20

_PLAIN = (
    *(type(None), type(...), numbers.Number, str, bytes, range, slice, os.PathLike, re.Pattern),
    *(enum.Enum, torch.dtype, torch.device, torch.layout, torch.memory_format),
)
# The attributes in which Python's, Triton's and PyTorch's wrappers keep what they wrap.
_WRAPPED = frozenset(
    {"__wrapped__", "__func__", "fget", "fn", "configs", "kwargs", "values", "value"}
    | {"_backward_fn", "_setup_context_fn"}
)


def file_of(value: Any) -> str | None:
    """Where a function or a class is defined."""
    if isinstance(value, FunctionType):
        path = value.__globals__.get("__file__")
    else:
        path = file_of_module(sys.modules.get(value.__module__))
    return path if isinstance(path, str) else None


def file_of_module(module: ModuleType | None) -> str | None:
    names = getattr(module, "__dict__", {})
    if names.get("__name__") in sys.builtin_module_names:
        return os.__file__
    path: str | None = names.get("__file__")
    return path


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _imports(code: CodeType, package: str | None) -> Iterator[str]:
    """The absolute name of each module that an import statement in the code may load."""
    instructions = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    for at, instruction in enumerate(instructions):
        if instruction.opname == "IMPORT_NAME":
            level, members = instructions[at - 2].argval, instructions[at - 1].argval
            name = importlib.util.resolve_name("." * level + instruction.argval, package)
            yield name
            if not hasattr(sys.modules.get(name), "__path__"):
                continue
            yield from (f"{name}.{m}" for m in members or () if m not in vars(sys.modules[name]))


@functools.cache
def _library_digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


class _Walk:
    """One pass. `words` are the names that the pass before it found in the code."""

    def __init__(self, words: set[str]) -> None:
        self._words = words
        self._seen: dict[int, tuple[int, Any]] = {}  # holds each value, so that its id stays
        self._seen_names: set[str] = set()
        self._hash = hashlib.sha256()
        self._count = 0
        self.found_words: set[str] = set()

    def digest(self, roots: list[Any], operators: Iterable[str]) -> str:
        self._visit(roots)
        for name in sorted({*operators, *_operators.named_by(self._words)}):
            self._operator(name)
        if self._words & {"environ", "getenv"}:
            self._add([(name, os.environ[name]) for name in sorted(self._words & set(os.environ))])
        return self._hash.hexdigest()

    def _add(self, *texts: object) -> None:
        self._hash.update(ascii(texts).encode())

    def _is_new(self, name: str) -> bool:
        self._add(name)
        new = name not in self._seen_names
        self._seen_names.add(name)
        return new

    def _visit(self, value: Any) -> None:
        self._count += 1
        if self._count > _MOST_VALUES:
            raise UnknownCodeError(f"its code reaches over {_MOST_VALUES} values")
        if isinstance(value, _PLAIN):
            self._add(value)
        elif isinstance(value, tuple):
            self._items(value)  # whether equal tuples are one object depends on the bytecode's age
        elif isinstance(value, (set, frozenset)):
            self._items(sorted(value, key=repr))
        elif id(value) in self._seen:
            self._add("seen", self._seen[id(value)][0])
        else:
            self._seen[id(value)] = (len(self._seen), value)
            self._object(value)

    def _items(self, values: Iterable[Any]) -> None:
        self._add("(")
        for value in values:
            self._visit(value)
        self._add(")")

    def _object(self, value: Any) -> None:
        if name := _operators.name_of(value):
            self._operator(name)
        elif isinstance(value, list):
            self._items(value)
        elif value is os.environ or isinstance(value, logging.Logger):
            pass
        elif isinstance(value, Mapping):
            self._items(list(value.items()))
        elif isinstance(value, FunctionType):
            self._function(value)
        elif isinstance(value, MethodType):
            self._items([value.__func__, value.__self__])
        elif isinstance(value, functools.partial):
            self._items([value.func, value.args, value.keywords])
        elif isinstance(value, contextvars.ContextVar):
            self._visit(value.get(None))
        elif isinstance(value, type):
            self._class(value)
        elif isinstance(value, ModuleType):
            self._module(value)
        elif isinstance(value, torch.Tensor) or type(value).__name__ == "ndarray":
            self._tensor(value)
        else:
            if inspect.isbuiltin(value):
                self._add(value.__module__, value.__name__)
            self._visit(type(value))
            self._attributes(value)

    def _attributes(self, value: Any) -> None:
        names = dict(getattr(value, "__dict__", {}))
        if isinstance(value, torch.nn.Module):
            names |= {**value._parameters, **value._buffers, **value._modules}
        for owner in type(value).__mro__:
            for name, member in vars(owner).items():
                if isinstance(member, MemberDescriptorType) and not name.startswith("__g"):
                    names[name] = getattr(value, name, None)
        self._items((name, names[name]) for name in sorted(names.keys() & (self._words | _WRAPPED)))

    def _code(self, code: CodeType) -> None:
        for part in _nested(code):
            self._add(part.co_code, part.co_names, part.co_varnames, part.co_freevars)
            self._add(getattr(part, "co_exceptiontable", b""))
            self._items(value for value in part.co_consts if not isinstance(value, CodeType))

    def _function(self, function: FunctionType) -> None:
        self._add(function.__qualname__)
        self._code(function.__code__)
        self._visit(vars(function).get("__wrapped__"))
        for cell in function.__closure__ or ():
            try:
                contents = cell.cell_contents
            except ValueError:  # not assigned yet
                continue
            self._visit(contents)
        if is_released(file_of(function)):
            return
        self._items([function.__defaults__, function.__kwdefaults__])
        self._items((k, v) for k, v in sorted(vars(function).items()) if k in self._words)
        names = function.__globals__
        for part in _nested(function.__code__):
            self.found_words.update(part.co_names)
            self.found_words.update(value for value in part.co_consts if isinstance(value, str))
            used = [each.argval for each in dis.get_instructions(part) if "GLOBAL" in each.opname]
            self._items(names[name] for name in used if name in names)
            for module in _imports(part, names.get("__package__")):
                self._import(module)

    def _class(self, value: type) -> None:
        self._add(value.__qualname__)
        if is_released(file_of(value)):
            return
        self._items(value.__bases__)
        for name, member in sorted(vars(value).items()):
            is_method = isinstance(member, (FunctionType, staticmethod, classmethod))
            # Python and PyTorch call these methods, so the code need not name them.
            implicit = name.startswith("__") or name in ("forward", "backward", "setup_context")
            if (is_method and implicit) or (name in self._words and not name.startswith("__")):
                self._items([name, member])

    def _module(self, module: ModuleType) -> None:
        if module is torch.ops or isinstance(module, torch._ops._OpNamespace):
            self.found_words.add(getattr(module, "name", "") if module is not torch.ops else "")
            return
        path = file_of_module(module)
        if is_released(path):
            self._add(module.__name__)
        elif path and path.endswith(".so"):
            self._add(_library_digest(path))
        else:
            names = vars(module)
            self._items((k, names[k]) for k in sorted(names.keys() & self._words) if k[:2] != "__")

    def _import(self, name: str) -> None:
        """A module that is not loaded yet is known by the sources of its whole package."""
        if name in sys.modules and not is_released(file_of_module(sys.modules[name])):
            self._items([sys.modules[name.partition(".")[0]], sys.modules[name]])
            return
        package = name.partition(".")[0]
        if package in sys.stdlib_module_names or not self._is_new(f"import {package}"):
            return
        spec = importlib.util.find_spec(package)
        if spec is None:
            return
        folders = list(spec.submodule_search_locations or ())
        if is_released(spec.origin or folders[0]):
            return
        paths = [path for folder in folders for path in sorted(Path(folder).rglob("*.py"))]
        for path in paths or [Path(str(spec.origin))]:
            if path.suffix != ".py":
                self._add(_library_digest(str(path)))
                continue
            try:
                code = compile(path.read_bytes(), path.name, "exec", dont_inherit=True)
            except SyntaxError:  # it cannot be imported either
                continue
            self._code(code)
            for part in _nested(code):
                self.found_words.update(part.co_names)
                self.found_words.update(v for v in part.co_consts if isinstance(v, str))
                for module in _imports(part, f"{package}{'._' * len(path.parts)}"):
                    self._import(module)

    def _tensor(self, value: Any) -> None:
        if type(value) not in (torch.Tensor, torch.nn.Parameter) and torch.is_tensor(value):
            raise UnknownCodeError(f"its code reaches a {type(value).__name__}")
        if value.nbytes > _MOST_TENSOR_BYTES:
            raise UnknownCodeError(f"its code reaches a tensor of {value.nbytes} bytes")
        with _disable_current_modes():
            self._add(value.dtype, value.shape, value.tolist())

    def _operator(self, name: str) -> None:
        if not self._is_new(name) or not _operators.is_custom(name):
            return
        operator = _operators.describe(name)
        self._add(operator.description)
        self._items(operator.traced)
        for function in operator.called:
            self._code(getattr(inspect.unwrap(function), "__code__", _nested.__code__))
        if operator.native:
            self._add(sorted(map(_library_digest, _operators.unreleased_libraries())))


def digest(roots: list[Any], operators: Iterable[str]) -> str:
    """Raises UnknownCodeError if too much can be reached."""
    words: set[str] = set()
    while True:
        walk = _Walk(words)
        try:
            result = walk.digest(roots, operators)
        except RecursionError:
            raise UnknownCodeError("its code reaches values that are nested too deeply") from None
        if walk.found_words <= words:
            return result
        words = words | walk.found_words
