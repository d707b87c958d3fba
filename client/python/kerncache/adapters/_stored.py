"""The store behind a compiler that runs inside the framework's process, and gives one blob."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from .._errors import DeadlineError, Error, MissError
from .._fallback import fall_back
from .._groups import Group

_FILE = "compiled"

Result = TypeVar("Result")


@contextlib.contextmanager
def contained(framework: str) -> Iterator[None]:
    """Ends the block at an exception, with one warning. No compile may run inside it."""
    instead = f"{framework} compiles as it does without kerncache"
    try:
        yield
    except MissError:
        raise
    except Error as error:
        fall_back(framework, error, instead)
    except Exception as error:
        fall_back(framework, f"cannot adapt this {framework} ({error!r})", instead)


def key_of(*facts: Any) -> str:
    """`facts` are strings, bytes, numbers and None, or lists of them."""
    return hashlib.sha256(ascii(facts).encode()).hexdigest()


def load_or_compile(
    framework: str,
    ask: Callable[..., Group],
    load: Callable[[bytes], Result],
    compile: Callable[[], Result],
    dump: Callable[[Result], bytes | None],
) -> Result:
    """Gives load() of what is stored, or else compile(), which one process calls for the node.

    `ask` is get_or_lease() with its key. dump() gives None for a result that is not to be stored.
    An entry that load() refuses is replaced.
    """
    lease = None
    for options in ({}, {"recache": True}):
        group = None
        with contained(framework), contextlib.suppress(DeadlineError):
            group = ask(**options)
        if group is None or group.leased:
            lease = group
            break
        with contained(framework), group:
            return load(group.read(_FILE))
    if lease is None:
        return compile()
    with lease:
        result = compile()
        with contained(framework):
            content = dump(result)
            if content is not None:
                lease.add(_FILE, content)
                lease.publish()
        if lease.leased:
            lease.fail()  # or else its waiters would compile one after the other
    return result
