"""Keeps the bytes of loaded executables for jax.experimental.serialize_executable.

When XLA serializes a CPU executable that it has deserialized, it leaves out the machine code, and
the result fails only when it is run.
"""

import sys
import threading
from typing import Any

from .._seams import Seams

PICKLING = "jax.experimental.serialize_executable"

_FIRST_SWEEP_BYTES = 16 << 20

# Executables take no weak references. The fingerprint tells one from a later one with its id.
_contents: dict[int, tuple[bytes | None, bytes]] = {}
_bytes_until_sweep = _FIRST_SWEEP_BYTES
_lock = threading.Lock()


def remember(executable: Any, content: bytes) -> None:
    global _bytes_until_sweep
    with _lock:
        _contents[id(executable)] = (executable.fingerprint, content)
        _bytes_until_sweep -= len(content)
        if _bytes_until_sweep < 0:
            _forget_the_dead()
            _bytes_until_sweep = _FIRST_SWEEP_BYTES


def _forget_the_dead() -> None:
    backends = sys.modules["jax._src.xla_bridge"].backends().values()
    live = {id(executable) for backend in backends for executable in backend.live_executables()}
    for dead in _contents.keys() - live:
        del _contents[dead]


def adapt_pickling(seams: Seams) -> None:
    executable_class = seams.find("jax._src.lib", "xla_client.LoadedExecutable")

    def wrap(original: Any) -> Any:
        def persistent_id(pickler: Any, value: Any) -> Any:
            kept = _contents.get(id(value)) if isinstance(value, executable_class) else None
            if kept and kept[0] == value.fingerprint:
                return ("exec", kept[1])
            return original(pickler, value)

        return persistent_id

    seams.replace_method(PICKLING, "_JaxPjrtPickler.persistent_id", wrap)
