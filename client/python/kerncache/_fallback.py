"""When the cache cannot do its job: one warning, or under KERNCACHE_STRICT an error."""

import logging
import os

from ._errors import Error

# Not the warnings module: under `-W error` that would end the user's job.
log = logging.getLogger("kerncache")

_warned: set[str] = set()


def switched_on(variable: str) -> bool:
    """Reads a switch as the library does."""
    return os.environ.get(variable, "").lower() not in ("", "0", "false", "no", "off")


def fall_back(topic: str, cause: Exception | str, instead: str) -> None:
    """Says, once for each topic, that `cause` makes this process do something else."""
    if switched_on("KERNCACHE_STRICT"):
        raise cause if isinstance(cause, Exception) else Error(f"kerncache: {cause}")
    if topic not in _warned:
        _warned.add(topic)
        log.warning("kerncache: %s; %s", cause, instead)
