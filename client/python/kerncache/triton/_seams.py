"""Finds and replaces the names in Triton that the adapter relies on."""

import sys
from collections.abc import Callable
from typing import Any


class SeamError(Exception):
    """This Triton lacks a private name that a part of the adapter relies on."""


def seam(module: str, name: str) -> Any:
    found: Any = sys.modules.get(module)
    for part in name.split("."):
        found = getattr(found, part, None)
    if not callable(found):
        raise SeamError(f"this Triton has no {module}.{name}")
    return found


def replace(module: str, name: str, wrap: Callable[[Any], Any]) -> None:
    """Replaces a function with wrap(function), also where it has been imported by name."""
    original = seam(module, name)
    replacement = wrap(original)
    for place, loaded in list(sys.modules.items()):
        if place.startswith(("triton.", "torch._inductor.")):
            names = getattr(loaded, "__dict__", {})
            if names.get(name) is original:
                names[name] = replacement
