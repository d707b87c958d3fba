"""Finds and replaces the private names of a framework that an adapter relies on: its seams."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable
from typing import Any

from .._fallback import fall_back, switched_on
from .._library import library


class SeamError(Exception):
    """This version of a framework lacks a name that a part of its adapter relies on."""


class Seams:
    """The seams of one framework.

    `importers` are the prefixes of the modules that may have imported a seam by name.
    """

    def __init__(self, framework: str, importers: tuple[str, ...]) -> None:
        self._framework = framework
        self._importers = importers

    def find(self, module: str, name: str) -> Any:
        """The function or class with this dotted name in a module that is already imported."""
        found: Any = sys.modules.get(module)
        for part in name.split("."):
            found = getattr(found, part, None)
        if not callable(found):
            raise SeamError(f"this {self._framework} has no {module}.{name}")
        return found

    def replace(self, module: str, name: str, wrap: Callable[[Any], Any]) -> None:
        """Replaces a function with wrap(function), also where it has been imported by name."""
        original = self.find(module, name)
        replacement = wrap(original)
        for loaded_name, loaded in list(sys.modules.items()):
            if loaded_name == module or loaded_name.startswith(self._importers):
                names = getattr(loaded, "__dict__", {})
                if names.get(name) is original:
                    names[name] = replacement

    def replace_method(self, module: str, name: str, wrap: Callable[[Any], Any]) -> None:
        """Replaces CLASS.METHOD with wrap(method). A static or class method becomes static."""
        original = self.find(module, name)
        class_name, _, method = name.rpartition(".")
        owner = self.find(module, class_name)
        replacement = functools.wraps(original)(wrap(original))
        if isinstance(inspect.getattr_static(owner, method), (staticmethod, classmethod)):
            setattr(owner, method, staticmethod(replacement))
        else:
            setattr(owner, method, replacement)

    def expect(self, module: str, name: str, *positions: str | None) -> None:
        """Checks the names of a function's first parameters. None stands for any name."""
        found = list(inspect.signature(self.find(module, name)).parameters)
        differ = any(want not in (None, have) for want, have in zip(positions, found, strict=False))
        if differ or len(found) < len(positions):
            raise self.other_arguments(name)

    def other_arguments(self, name: str) -> SeamError:
        """The error for a seam whose signature is not the one that the adapter expects."""
        return SeamError(f"this {self._framework}'s {name}() takes other arguments")

    def install(self, parts: Iterable[tuple[Callable[[], None], str]]) -> None:
        """Installs each part of an adapter: a function, and what happens without that part.

        A part that raises SeamError is left out with a warning. The other parts still work.
        """
        if switched_on("KERNCACHE_DISABLE"):
            return
        try:
            library()
        except (ImportError, OSError) as error:
            fall_back("library", error, f"{self._framework} keeps its own cache")
            return
        for install_part, instead in parts:
            try:
                install_part()
            except SeamError as error:
                fall_back(f"{self._framework}: {instead}", str(error), instead)
