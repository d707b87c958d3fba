"""Runs Inductor's tuning loops without a GPU. The timings, launchers and templates are made up."""

import contextlib
import math
import os
import shutil
import tempfile
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import fake_cuda
import no_gpu
import torch
import triton
import triton.language as tl
from harness import wait_for
from torch._inductor import select_algorithm
from torch._inductor.codecache import PersistentCache
from torch._inductor.runtime import triton_heuristics
from torch._inductor.runtime.hints import DeviceProperties, HeuristicType
from triton.compiler import ASTSource

__all__ = [
    "before_benchmark",
    "choose",
    "fake_cuda",
    "launch",
    "meet",
    "no_gpu",
    "patch",
    "really_compiling",
    "triton_heuristics",
]

launched, before_benchmark = [], []


@triton.jit
def pointwise(out, xnumel, XBLOCK: tl.constexpr):
    pass


class Launcher:
    n_regs = n_spills = shared = 0
    store_cubin = False

    def __init__(self, config, code):
        self.config, self.cache_hash = config, f"{code} {config}"

    def __call__(self, *args, **kwargs):
        launched.append(self.config.kwargs["XBLOCK"])

    def make_launcher(self):
        return self


def meet(name, count=2):
    """Waits until `count` processes have come here."""
    folder = Path(os.environ["MEETINGS"], name)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / str(os.getpid())).touch()
    wait_for(lambda: len(os.listdir(folder)) >= count, f"another process at {name}", timeout=30)


@contextlib.contextmanager
def really_compiling(before_compile):
    """Has Triton compile launch()'s kernels. The function gets each block that it begins on."""
    make_ir = ASTSource.make_ir

    def noted(source, *args, **kwargs):
        before_compile(*source.constants.values())
        return make_ir(source, *args, **kwargs)

    def make_launcher(result):
        return Launcher(result.config, result.kernel.hash)

    with (
        patch.object(ASTSource, "make_ir", noted),
        patch.object(triton_heuristics.triton_helpers, "set_driver_to_gpu"),
        patch.object(triton_heuristics.StaticTritonCompileResult, "make_launcher", make_launcher),
        patch.object(triton_heuristics.TritonCompileResult, "make_launcher", make_launcher),
    ):
        yield


def launch(best, blocks=(64, 128), code="", index=0, arguments=None, descend=True, **meta):
    """Tunes and launches a new kernel. Returns its winner, and the blocks that were measured."""
    measured = []

    def benchmark(fn, **options):
        fn()
        measured.append(launched[-1])
        return 1 + abs(math.log2(launched[-1] / best))

    device = DeviceProperties("cuda", index, 132, 90, max_threads_per_block=1024, warp_size=32)
    signature = {"out": "*fp32", "xnumel": "i32", "XBLOCK": "constexpr"}
    is_real = meta.pop("real", False)
    configs = [triton.Config({"XBLOCK": block}) for block in blocks]
    kernel = triton_heuristics.CachingAutotuner(
        pointwise,
        {"device": device, "signature": signature, "constants": {}, "configs": [{}]},
        configs,
        save_cache_hook=None,
        mutated_arg_names=[],
        optimize_mem=False,
        heuristic_type=HeuristicType.POINTWISE,
        size_hints={"x": 4096},
        custom_kernel=meta.pop("custom", False),
        inductor_meta={"coordinate_descent_tuning": descend, **meta},
    )
    if is_real:
        kernel._precompile_worker()
        kernel.launchers = [result.make_launcher() for result in kernel.compile_results]
    else:
        kernel.launchers = [Launcher(config, code) for config in configs]
        kernel._precompile_config = lambda config: Launcher(config, code)
    interface = SimpleNamespace(current_device=lambda: index, get_raw_stream=lambda device: 0)
    kernel.get_device_interface = lambda: interface
    with patch.object(triton_heuristics.benchmarker, "benchmark", benchmark):
        kernel.run(*(arguments or [torch.ones(4), 4]), stream=0)
    assert not descend or kernel.launchers[0].config.found_by_coordesc
    return [launched[-1], measured]


class TritonTemplateCaller:
    def __init__(self, timing, code, index, grid, dtype):
        self.timing, self.runs = timing, 0
        self.source = f"{timing} {code} DeviceProperties(type='cuda', index={index}, cc=90)"
        with tempfile.NamedTemporaryFile("w", delete=False) as file:
            file.write(self.source)
        self.bmreq = SimpleNamespace(module_path=file.name, extra_args=[grid])
        self.layout = SimpleNamespace(device=torch.device("cuda", index), dtype=dtype, stride=[1])

    def hash_key(self):
        return self.source

    def benchmark(self, *inputs, out):
        self.runs += 1
        for call in before_benchmark:
            call()
        if isinstance(self.timing, str):
            raise ValueError(self.timing)
        return self.timing


def choose(op="mm", inputs="", benchmark=True, code="", index=0, grid=1, dtype=None, **options):
    """Looks templates up as max-autotune does. Returns their timings, and how many ran.

    Each of `timings` is a number, or the text of an error.
    """
    timings = options.pop("timings", (2.0, 1.0))
    choices = [TritonTemplateCaller(each, code, index, grid, dtype) for each in timings]
    tensors = SimpleNamespace(unpack=lambda: ([], torch.ones(1)))
    arguments = SimpleNamespace(get_benchmark_tensors=lambda extern: tensors, expected=None)

    def run(choices):
        return select_algorithm.AlgorithmSelectorCache.benchmark_choices(choices, arguments)

    cache = PersistentCache()
    cache.get_local_cache_path.cache_clear()
    if options.pop("keep_folder", False):
        with patch.dict(os.environ, KERNCACHE_TUNING="off"):
            cache.lookup(choices, op, inputs, lambda choices: dict.fromkeys(choices, 1.0))
    else:
        shutil.rmtree(cache.get_local_cache_path().parent, ignore_errors=True)
    timings = cache.lookup(choices, op, inputs, run if benchmark else None, **options)
    return [list(timings.values()), sum(choice.runs for choice in choices)]
