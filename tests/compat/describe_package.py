"""Prints the public names of the kerncache package that Python finds, as JSON.

A callable has its parameters, each as [name, kind, whether it has a default]; a class also has
the names of its bases.
"""

import importlib
import inspect
import json


def describe(value):
    try:
        parameters = inspect.signature(value).parameters.values()
    except (TypeError, ValueError):
        parameters = []
    return {
        "parameters": [[p.name, p.kind.name, p.default is not p.empty] for p in parameters],
        "bases": [b.__name__ for b in getattr(value, "__mro__", ()) if b.__name__[0] != "_"],
    }


names = {}
for module_name in ("kerncache", "kerncache.kernel", "kerncache.triton"):
    module = importlib.import_module(module_name)
    for name in module.__all__:
        value = getattr(module, name)
        names[f"{module_name}.{name}"] = describe(value)
        if inspect.isclass(value):
            for member in {*dir(value), *getattr(value, "__dataclass_fields__", ())}:
                if not member.startswith("_") or member in ("__enter__", "__exit__"):
                    names[f"{module_name}.{name}.{member}"] = describe(getattr(value, member, None))
print(json.dumps(names))
