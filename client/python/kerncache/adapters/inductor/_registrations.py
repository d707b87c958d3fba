"""Remembers the Python kernels that torch.library gives to the dispatcher, which returns none."""

import functools
import sys
from typing import Any

from ..._fallback import switched_on

# By "NAMESPACE/OPERATOR/DISPATCH KEY", as in torch.library._impls.
kernels: dict[str, Any] = {}


def _remembering(original: Any) -> Any:
    @functools.wraps(original)
    def impl(self: Any, *args: Any, **kwargs: Any) -> Any:
        result = original(self, *args, **kwargs)
        try:
            given = dict(zip(("op_name", "fn", "dispatch_key"), args, strict=False), **kwargs)
            operator = given["op_name"]
            name = operator if isinstance(operator, str) else operator.name()
            key = given.get("dispatch_key") or self.dispatch_key
            kernels[f"{self.ns}/{name.rpartition('::')[2]}/{key}"] = given["fn"]
        except (AttributeError, KeyError):
            pass  # no graph with this operator is shared, since its kernel is unknown
        return result

    return impl


if not switched_on("KERNCACHE_DISABLE"):
    _library = sys.modules["torch.library"].Library
    _library.impl = _remembering(_library.impl)
