"""What is inside PyTorch's cache entries, and whether they may go into the store."""

import os
import pickle
import re
from typing import Any

import torch
from torch._inductor import config
from torch._inductor.codecache import FxGraphHashDetails, sha256_hash
from torch._inductor.runtime.cache_dir_utils import cache_dir

from ._survey import Survey
from ._variants import Guards, Variant


def path_of(cache: Any, key: str, content: bytes) -> str:
    return f"{cache._get_tmp_dir_for_key(key)}/{sha256_hash(content)}"


def _halves(entry: Any) -> list[Any]:
    """The forward and backward graphs of an AOTAutograd entry."""
    halves = [getattr(entry, name, None) for name in ("compiled_fw", "compiled_bw")]
    return [half for half in halves if half is not None]


def references(entry: Any) -> list[tuple[str, Guards]]:
    """The keys and guards of the FX graphs that an entry needs and does not hold."""
    halves = [half for half in _halves(entry) if not hasattr(half, "result")]
    return [(half.fx_graph_cache_info[0], half.fx_graph_guard_expr) for half in halves]


def _graphs(entry: Any) -> list[Any]:
    """The FX graphs that an entry is or holds."""
    if not hasattr(entry, "compiled_fw"):
        return [entry]
    return [half.result for half in _halves(entry) if hasattr(half, "result")]


def is_complete(entry: Any) -> bool:
    """False if its code opens files in Inductor's folder, as a C++ wrapper opens its kernels."""
    in_code = re.compile(rf"^(?!\s*(#|//)).*{re.escape(cache_dir())}/", re.MULTILINE)
    sources = [getattr(graph, "source_code", None) for graph in _graphs(entry)]
    return all(source is not None and not in_code.search(source) for source in sources)


def content_for_this_folder(variant: Variant) -> bytes:
    """A kernel keeps the path of its source, beside which it reads and writes its tuning."""
    if variant.folder == cache_dir():
        return variant.content
    entry = pickle.loads(variant.content)
    bundles = [graph._triton_bundle for graph in _graphs(entry) if graph._triton_bundle]
    kernels = [tuner.kernel for bundle in bundles for tuner in bundle.static_autotuners]
    for kernel in kernels:
        if kernel.filename:
            kernel.filename = os.path.join(cache_dir(), *kernel.filename.split("/")[-2:])
    return pickle.dumps(entry) if kernels else variant.content


def key_suffices(survey: Survey) -> bool:
    """Whether PyTorch's key tells what an entry computes, whichever program compiled it."""
    if survey.has_foreign_code or survey.communicates:
        return False
    if "default_dtype" in FxGraphHashDetails.__init__.__code__.co_names:
        return True
    return not survey.uses_default_dtype and not torch._C._is_any_autocast_enabled()


def _libraries(graph: Any) -> list[str]:
    """The files of a loaded graph's C++ kernels."""
    names = graph.current_callable.__globals__
    kernels = [names[name] for name in re.findall(r"^(\w+) = \w+\.cpp", graph.source_code, re.M)]
    return [kernel.__self__.__file__ for kernel in kernels]


def fits_this_machine(graph: Any, path: str, survey: Survey) -> bool:
    """Whether the FX graph that was loaded from `path` shows that it was compiled for our like."""
    if config.cpp_wrapper or not hasattr(graph.current_callable, "__globals__"):
        return False
    threads = set(map(int, re.findall(r"num_threads\((\d+)\)", graph.source_code)))
    if not threads <= {torch.get_num_threads()}:
        return False
    gpus = [torch.cuda.get_device_properties(d) for d in survey.accelerators if d.type == "cuda"]
    counts = set(map(int, re.findall(r"multi_processor_count=(\d+)", graph.source_code)))
    if not counts <= {gpu.multi_processor_count for gpu in gpus}:
        return False
    # A library's name holds the flags for the CPU's vector instructions. Whoever saved the graph
    # built its libraries first, so a younger one is for another CPU or another compiler.
    saved = os.stat(path).st_mtime_ns
    return all(os.stat(library).st_mtime_ns <= saved for library in _libraries(graph))


def compile_seconds(entry: Any) -> float:
    """What PyTorch measured when it made the entry."""
    names = ("_time_taken_ns", "forward_time_taken_ns", "backward_time_taken_ns")
    return sum(getattr(entry, name, None) or 0 for name in names) / 1e9
