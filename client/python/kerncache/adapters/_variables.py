"""Sets variables for a program that a framework starts with this process's environment."""

import contextlib
import os
from collections.abc import Iterator, Mapping


@contextlib.contextmanager
def variables_set(values: Mapping[str, str]) -> Iterator[None]:
    """A variable that has its value already is left alone, as another thread may have set it."""
    before = {name: os.environ.get(name) for name in values if os.environ.get(name) != values[name]}
    os.environ.update({name: values[name] for name in before})
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
