"""Puts the store behind the FX graph and AOTAutograd caches.

PyTorch's keys, settings and folders stay as they are. When its folder has no entry for a graph, a
stored one is written there and PyTorch looks again. What it saves there is stored too.
"""

import contextlib
import dataclasses
import functools
import os
import re
import time
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from torch._inductor.runtime.cache_dir_utils import cache_dir

from ... import _outcomes
from ..._context import setting
from ..._fallback import log, switched_on
from ..._fields import collect
from ..._library import Outcome
from . import _entries, _facts, _policy, _variants
from ._graph_fields import graph_fields, label_of
from ._operators import UnknownCodeError
from ._seams import contained, seams
from ._survey import Survey, survey_graph
from ._variants import Address, Variant

_FX = "torch._inductor.codecache"
_AUTOGRAD = "torch._functorch._aot_autograd.autograd_cache"
_INSTEAD = "graphs stay in PyTorch's own cache"
# Under aot_compile(), which vLLM uses, a graph that has no key gets a random one of another form.
_REAL_KEY = re.compile(r"[a-z][a-z2-7]{51}")


@dataclasses.dataclass
class _Graph:
    """A graph whose key PyTorch has computed, and which may be shared."""

    key: str
    survey: Survey
    label: str
    module: weakref.ref[Any]
    static_inputs: Any
    fields: dict[str, object] = dataclasses.field(default_factory=dict)  # once it has missed
    address: Address | None = None
    served: bool = False  # if it compiles all the same, the stored entry is of no use
    since: float = dataclasses.field(default_factory=time.monotonic)

    def locate(self) -> Address | None:
        """Takes the facts. That must be during the look-up: a backward pass has other modes."""
        try:
            self.address = self.address or Address(self.key, _facts.digest(self.survey), self.label)
        except UnknownCodeError as error:
            log.info("kerncache: graph %s is not shared: %s", self.key, error)
            _outcomes.bypass(_subject(self.label), str(error))
        return self.address

    def describe(self) -> None:
        """Like the facts, the fields must be taken during the look-up."""
        self.fields = collect(lambda: graph_fields(self.module(), self.static_inputs, self.survey))

    def tell(self, outcome: Outcome, reason: str = "", saved: float = 0.0) -> None:
        seconds = time.monotonic() - self.since
        subject = _subject(self.label)
        _outcomes.tell(subject, outcome, reason, key=self.key, seconds=seconds, saved=saved)


def _subject(label: str) -> str:
    return f"{_variants.NAMESPACE} {label}"


@dataclasses.dataclass
class _LocalHit:
    entry: Any
    content: bytes
    path: str


@dataclasses.dataclass
class _Load:
    """One look-up of a graph, with those of the FX graphs that its entry refers to."""

    graph: _Graph | None = None
    local_hits: dict[str, _LocalHit] = dataclasses.field(default_factory=dict)


_graphs: dict[str, _Graph] = {}
_recached: set[str] = set()
_load: ContextVar[_Load | None] = ContextVar("kerncache_load", default=None)
_saving: ContextVar[Any] = ContextVar("kerncache_saving", default=None)


def _note_graph(key: str, module: Any, inputs: Any, settings: Any) -> None:
    """`settings` is a dictionary for an FX graph, and an AOTConfig for an AOTAutograd entry."""
    is_fx = isinstance(settings, dict)
    if is_fx:
        label = label_of("_backward" if settings.get("is_backward") else "")
    else:
        label = label_of("_autograd")
    if _policy.is_switched_off():
        _outcomes.bypass(_subject(label), "a setting switches PyTorch's cache off, or replaces it")
        return
    if not _REAL_KEY.fullmatch(key):
        _outcomes.bypass(_subject(label), "PyTorch has no key for it")
        return
    survey = survey_graph(module, inputs)
    if _policy.may_compile_with_collectives(survey):
        _outcomes.bypass(_subject(label), "its ranks may compile it together")
        return
    static_inputs = settings.get("static_input_idxs") if is_fx else None
    _graphs[key] = _Graph(key, survey, label, weakref.ref(module), static_inputs or ())


def _noting_graph(original: Any) -> Any:
    """For the functions that compute a key."""

    @functools.wraps(original)
    def compute_key(*args: Any, **kwargs: Any) -> Any:
        result = original(*args, **kwargs)
        with contained(_INSTEAD):
            key, module = result[0], getattr(args[0], "gm", args[0])
            _graphs.pop(key, None)
            _note_graph(key, module, args[1], args[2] if len(args) > 2 else None)
        return result

    return compute_key


def _adopt(load: _Load) -> None:
    """Stores what was found in PyTorch's folder, if it is sure to be right for this process."""
    graph, hits = load.graph, load.local_hits
    if graph is None or graph.key not in hits or not _entries.key_suffices(graph.survey):
        return
    entry = hits[graph.key].entry
    references = _entries.references(entry)
    code = [key for key, _ in references] if hasattr(entry, "compiled_fw") else [graph.key]
    if not code or not all(key in hits and hits[key].entry.current_callable for key in code):
        return
    for key in code:
        if not _entries.fits_this_machine(hits[key].entry, hits[key].path, graph.survey):
            return
    address, folder = graph.locate(), cache_dir()
    assert address is not None
    parts = [(Address(key, address.facts, graph.label), guards) for key, guards in references]

    def store(deadline: float) -> None:
        if _variants.has(address, entry.guards_expr):
            return
        if not all(_entries.is_complete(hits[key].entry) for key in code):
            return
        for part, guards in parts:
            _variants.put(
                part, Variant(hits[part.key].content, guards, folder, []), False, deadline
            )
        variant = Variant(hits[graph.key].content, entry.guards_expr, folder, parts)
        _variants.put(address, variant, False, deadline)

    _variants.in_background(store, patient=False)


def _as_one_load(original: Any) -> Any:
    """For the functions that find an entry and load its code."""

    def load_graph(*args: Any, **kwargs: Any) -> Any:
        if _load.get() is not None:
            return original(*args, **kwargs)
        load = _Load()
        with setting(_load, load):
            result = original(*args, **kwargs)
        with contained(_INSTEAD):
            _adopt(load)
        return result

    return load_graph


class _Cache:
    """One of PyTorch's two caches, with the store behind it. Its entries refer to `parts`."""

    def __init__(self, module: str, name: str, parts: "_Cache | None" = None) -> None:
        self._class = seams.find(module, name)
        self._write = seams.find(module, f"{name}._write_to_local_cache")
        self._parts = parts

    def finding(self, original: Any) -> Any:
        def find_guarded_entry(*args: Any, **kwargs: Any) -> Any:
            find = functools.partial(original, *args, **kwargs)
            found = find()
            with contained(_INSTEAD):
                key, local, remote_cache, evaluate_guards, hints = args[:5]
                load = _load.get()
                if load is not None and local and remote_cache is None:
                    fits = lambda guards: bool(evaluate_guards(guards, hints))  # noqa: E731
                    found = self._complete(load, key, found, find, fits)
            return found

        return find_guarded_entry

    def _complete(
        self, load: _Load, key: str, found: Any, find: Any, fits: Callable[[str], bool]
    ) -> Any:
        """`found` is what find() gave: the entry and its pickle come first."""
        is_part = load.graph is not None
        graph = load.graph = load.graph or _graphs.get(key)
        if graph is None:
            return found
        recache = switched_on("KERNCACHE_RECACHE") and not is_part and key not in _recached
        if found[0] is not None and not recache:
            path = _entries.path_of(self._class, key, found[1])
            load.local_hits[key] = _LocalHit(found[0], found[1], path)
            if not is_part:
                _outcomes.found_in_own_folder(_subject(graph.label), "PyTorch")
            if not is_part and not self._parts:
                graph.locate()  # for the AOTAutograd entry that is being compiled
            return found

        address = graph.locate()
        if recache:
            graph.describe()
            return self._remove(key, found, find)
        if address is None or is_part:
            return found
        if variant := _variants.fetch(address, fits):
            graph.served = True
            found = self._deliver(key, variant, find) or found
        if found[0] is not None:
            graph.tell(Outcome.HIT, saved=_entries.compile_seconds(found[0]))
            return found
        graph.describe()
        if not self._parts and switched_on("KERNCACHE_REQUIRE_HIT"):
            _variants.refuse(address, graph.fields)
        return found

    def _deliver(self, key: str, variant: Variant, find: Any) -> Any:
        """The parts come first, since other ranks read the folder too."""
        for address, guards in variant.parts:
            part = _variants.fetch_exactly(address, guards)
            if part is None or self._parts is None:
                return None
            self._parts._write(address.key, _entries.content_for_this_folder(part))
        content = _entries.content_for_this_folder(variant)
        self._write(key, content)
        found = find()
        if found[0] is None:
            self._unlink(key, content)
        return found

    def _remove(self, key: str, found: Any, find: Any) -> Any:
        """Takes the entries that fit out of PyTorch's folder, where the new one will be."""
        while found[0] is not None and self._unlink(key, found[1]):
            found = find()
        return (None, None, *found[2:])

    def _unlink(self, key: str, content: bytes) -> bool:
        with contextlib.suppress(OSError):
            os.unlink(_entries.path_of(self._class, key, content))
            return True
        return False


def _noting_entry(original: Any) -> Any:
    """For the functions that save an entry. load_cache_artifacts() writes without them."""

    def save(*args: Any, **kwargs: Any) -> Any:
        with setting(_saving, args[1] if len(args) > 1 else None):
            return original(*args, **kwargs)

    return save


def _store(key: str, content: bytes, entry: Any) -> None:
    graph = _graphs.get(key)
    if graph is None or graph.address is None:
        return
    if not _entries.is_complete(entry):
        graph.tell(Outcome.UNCACHED, "PyTorch's entry lacks some of its code")
        return
    parts = []
    for part_key, guards in _entries.references(entry):
        part = _graphs.get(part_key)
        if part is None or part.address is None:
            return
        parts.append((part.address, guards))
    replace = graph.served or switched_on("KERNCACHE_RECACHE")
    _recached.add(key)
    variant = Variant(content, entry.guards_expr, cache_dir(), parts, graph.fields)
    graph.tell(Outcome.BUILT)
    store = functools.partial(_variants.put, graph.address, variant, replace)
    _variants.in_background(store, patient=True)


def _storing(original: Any) -> Any:
    def write_to_local_cache(key: str, content: bytes, *args: Any, **kwargs: Any) -> Any:
        result = original(key, content, *args, **kwargs)
        if (entry := _saving.get()) is not None:
            with contained(_INSTEAD):
                _store(key, content, entry)
        return result

    return write_to_local_cache


def _install() -> None:
    caches = [
        (_FX, "FxGraphCache", "_lookup_graph", "_save_graph", "compiled_fx_graph_hash"),
        (_AUTOGRAD, "AOTAutogradCache", "try_load", "save", "autograd_cache_key"),
    ]
    look_up = ("key", "local", "remote_cache", "evaluate_guards", "hints")
    for module, name, load, save, compute_key in caches:
        seams.expect(module, f"{name}.find_guarded_entry", *look_up)
        seams.expect(module, f"{name}._write_to_local_cache", "key", "content")
        seams.expect(module, f"{name}._get_tmp_dir_for_key", None)
        seams.expect(module, f"{name}.{load}")
        seams.expect(module, f"{name}.{save}", "key", None)
        seams.expect(module, compute_key, None, "example_inputs")
    fx = _Cache(_FX, "FxGraphCache")
    autograd = _Cache(_AUTOGRAD, "AOTAutogradCache", parts=fx)
    for cache, (module, name, load, save, compute_key) in zip((fx, autograd), caches, strict=True):
        seams.replace_method(module, f"{name}.find_guarded_entry", cache.finding)
        seams.replace_method(module, f"{name}._write_to_local_cache", _storing)
        seams.replace_method(module, f"{name}.{load}", _as_one_load)
        seams.replace_method(module, f"{name}.{save}", _noting_entry)
        seams.replace(module, compute_key, _noting_graph)


seams.install([(_install, _INSTEAD)])
