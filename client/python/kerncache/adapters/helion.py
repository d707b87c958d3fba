"""The adapter for Helion: the store is the remote back end of its cache of tuning results.

The back end is given to Helion's remote caches directly. Through HELION_REMOTE_CACHE_BACKEND it
would not learn the kernel's GPU, and would reach child processes that cannot import it.
"""

import functools
import os
import time
from typing import Any

from helion import autotuner

from .. import _outcomes
from .._fields import Digest, Pairs
from ._described import tensor_fields
from ._host import distributions
from ._seams import SeamError, Seams
from .tuning import _gpu
from .tuning._shared import Tuning, contained, is_on, tunes_again

_DISTRIBUTIONS = ("helion-", "torch-", "triton", "pytorch_triton", "nvidia_")
# Helion's own caches, each with its kind that has a remote back end.
_CACHES = {
    "LocalAutotuneCache": "RemoteAutotuneCache",
    "StrictLocalAutotuneCache": "StrictRemoteAutotuneCache",
}
# What decides which configurations a search may return, or how hard it looks.
_SETTINGS = ("autotune_effort", "autotune_config_overrides", "autotune_max_generations")

seams = Seams("Helion", importers=())


def _backend_class() -> Any:
    class Backend(seams.find("helion.autotuner", "RemoteCacheBackend")):  # type: ignore[misc]
        """For one tuning. Unless that was a plain miss, its result replaces the stored one."""

        def __init__(self, search: Any, gpu: _gpu.Gpu) -> None:
            self._label, self._gpu, self._facts = search.kernel.kernel.name, gpu, _facts(search)
            self._fields = functools.partial(_fields, search)
            self._missed, self._since = False, time.monotonic()
            self.was_overtaken = False

        def get(self, key: str) -> str | None:
            data: str | None = Tuning(self._label, self._gpu, [key, self._facts]).stored()
            self._missed = data is None
            return data

        def put(self, key: str, data: str) -> None:
            tuning = Tuning(
                self._label, self._gpu, [key, self._facts], not self._missed, self._fields
            )
            tuning.since = self._since
            self.was_overtaken = tuning.agree(data) != data

    return Backend


def _facts(search: Any) -> list[Any]:
    settings = [repr(getattr(search.settings, name)) for name in _SETTINGS]
    return ["helion", type(search).__qualname__, settings, distributions(*_DISTRIBUTIONS)]


def _fields(search: Any) -> Pairs:
    yield from tensor_fields(search.args)
    yield "search", type(search).__qualname__
    yield from ((name, getattr(search.settings, name)) for name in _SETTINGS)
    yield "installation", Digest(distributions(*_DISTRIBUTIONS))
    yield "source", Digest(search.kernel.kernel.kernel_source())


def _gpu_of(search: Any) -> _gpu.Gpu | None:
    """None for a tuning that is left to Helion."""
    if not is_on() or os.environ.get("HELION_REMOTE_CACHE_BACKEND"):
        return None
    environment = search.kernel.env
    if environment.process_group_name is not None:  # its ranks search together, in collectives
        _outcomes.bypass(f"tuning {search.kernel.kernel.name}", "its ranks search together")
        return None
    return _gpu.find(environment.device.index or 0) if environment.device.type == "cuda" else None


def _with_the_store(local_class: Any, remote_class: Any, backend_class: Any) -> Any:
    class Shared(remote_class):  # type: ignore[misc]
        def __init__(self, search: Any, backend: Any, **options: Any) -> None:
            local_class.__init__(self, search, **options)
            self._backend = backend

        def autotune(self, *, skip_cache: bool = False) -> Any:
            config = super().autotune(skip_cache=skip_cache or tunes_again())
            # The second call finds the result of the process that was first.
            return super().autotune() if self._backend.was_overtaken else config

    class Choice(local_class):  # type: ignore[misc]
        def __new__(cls, autotuner: Any, **options: Any) -> Any:
            backend = None
            with contained():
                if gpu := _gpu_of(autotuner):
                    backend = backend_class(autotuner, gpu)
            if backend is None:
                return local_class(autotuner, **options)
            return Shared(autotuner, backend, **options)

    return Choice


def _install() -> None:
    backend_class = _backend_class()
    classes = getattr(autotuner, "cache_classes", {})
    if not {*_CACHES, *_CACHES.values()} <= set(classes):
        raise SeamError("this Helion has no remote caches in helion.autotuner.cache_classes")
    for remote in _CACHES.values():
        seams.expect("helion.autotuner", f"{remote}.__init__", "self", "autotuner")
        seams.expect("helion.autotuner", f"{remote}.autotune", "self", "skip_cache")
        if "_backend" not in classes[remote].get.__code__.co_names:
            raise SeamError(f"this Helion's {remote} keeps its back end elsewhere")
    for local, remote in _CACHES.items():
        classes[local] = _with_the_store(classes[local], classes[remote], backend_class)


seams.install([(_install, "each process tunes for itself")])
