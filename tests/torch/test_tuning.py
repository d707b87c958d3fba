"""Inductor's tuning is shared. Its own loops run here, over kernels and a GPU that are made up."""

import sys
from pathlib import Path

import pytest
from harness import KERNCACHE

pytestmark = pytest.mark.torch

PROGRAMS = Path(__file__).parents[1] / "python" / "programs"
FILES = {name: (PROGRAMS / name).read_text() for name in ("fake_cuda.py", "no_gpu.py")}


def test_a_kernels_configurations_and_its_descent_are_tuned_once(job):
    first = job("from made_up_tuning import *; say(launch(best=512))", files=FILES)
    ((winner, measured),) = first.said
    assert [winner, measured[:2]] == [512, [64, 128]]
    assert 512 in measured

    later = """
        from made_up_tuning import *
        say(launch(best=64, index=1))
        os.environ["KERNCACHE_TUNING"] = "off"
        say(launch(best=64)[0])
        del os.environ["KERNCACHE_TUNING"]
        os.environ["KERNCACHE_RECACHE"] = "1"
        say(launch(best=32)[0])
        del os.environ["KERNCACHE_RECACHE"]
        say(launch(best=64))
    """
    assert job(later, files=FILES, GPU_UUID="two").said == [[512, []], 64, 32, [32, []]]


def test_each_thing_that_a_kernels_tuning_depends_on_is_in_its_key(job):
    changes = """
        from made_up_tuning import *

        def trial(name, **options):
            if launch(best=64, descend=False, **options)[1]:
                say(name)

        trial("first")
        trial("the same")
        trial("code", code="other")
        trial("configurations", blocks=(64, 256))
        trial("shape", arguments=[torch.ones(8), 4])
        trial("count", arguments=[torch.ones(4), 2])
        trial("settings", spill_threshold=3)
        with patch.dict(fake_cuda.gpu, name="H20"):
            trial("GPU")
        with patch.object(torch, "__version__", "3"):
            trial("PyTorch")
        for _ in range(2):
            trial("no caches", force_disable_caches=True)
        with patch.object(torch.distributed, "is_initialized", lambda: True):
            trial("a user's kernel, which may communicate", custom=True)
        trial("the same again")
    """
    assert job(changes, files=FILES).said == [
        *["first", "code", "configurations", "shape", "count", "settings", "GPU", "PyTorch"],
        *["no caches", "no caches", "a user's kernel, which may communicate"],
    ]


def test_the_timings_of_max_autotune_are_shared_under_a_whole_key(job):
    changes = """
        from made_up_tuning import *
        from kerncache.adapters import _host

        def trial(name, **options):
            if choose(**options)[1]:
                say(name)

        say(choose(benchmark=False))
        say(choose())
        say(choose(benchmark=False, index=1))
        trial("template", code="other")
        trial("grid", grid=2)
        trial("inputs", inputs="other")
        trial("operator", op="bmm")
        trial("output", dtype=torch.float32)
        trial("hint", hint_override=8)
        with patch.dict(fake_cuda.gpu, name="H20"):
            trial("GPU")
        with patch.object(torch, "__version__", "3"):
            trial("PyTorch")
        with patch.object(_host, "distributions", lambda _: ["nvidia_cublas-1.dist-info"]):
            trial("cuBLAS")
        with patch.dict(os.environ, DISABLE_LLVM_OPT="1"):
            trial("Triton")
        with patch.dict(os.environ, KERNCACHE_RECACHE="1"):
            trial("again", keep_folder=True)
        for _ in range(2):
            trial("a custom operator", op="custom")
        trial("the same")
        torch.set_float32_matmul_precision("high")
        trial("precision")
    """
    assert job(changes, files=FILES).said == [
        *[[[], 0], [[2.0, 1.0], 2], [[2.0, 1.0], 0], "template", "grid", "inputs", "operator"],
        *["output", "hint", "GPU", "PyTorch", "cuBLAS", "Triton", "again"],
        *["a custom operator", "a custom operator", "precision"],
    ]


def test_gpus_divide_max_autotunes_benchmarks(ranks, kc):
    together = """
        from made_up_tuning import *

        before_benchmark.append(lambda: meet("benchmark"))
        say(choose(timings=range(10, 0, -1)))
    """
    each = [{"GPU_UUID": uuid, "MEETINGS": kc.dir} for uuid in ("one", "two")]
    timings, runs = zip(
        *(done.said[0] for done in ranks(together, *each, files=FILES)), strict=True
    )
    assert timings == (list(range(10, 0, -1)),) * 2
    assert sum(runs) == 10 + 3  # the best three are measured again


def test_a_benchmarks_error_reaches_inductor_and_nothing_is_stored(job):
    failing = """
        from made_up_tuning import *

        for _ in range(2):
            try:
                choose(timings=[*range(1, 9), "no such thing"])
            except ValueError as error:
                say(str(error))
    """
    assert job(failing, files=FILES).said == ["no such thing"] * 2


@pytest.mark.parametrize(
    ("blocks", "descend"), [((64, 128), False), ((64,), True)], ids=["configurations", "descent"]
)
def test_a_rank_compiles_another_configuration_instead_of_waiting(ranks, kc, blocks, descend):
    together = f"""
        from made_up_tuning import *

        def before_compile(block):
            say(block)
            if block != 64 or not {descend}:
                meet("compile")

        with really_compiling(before_compile):
            meet("start")
            assert launch(best=128, blocks={blocks}, descend={descend}, real=True)[0] == 128
    """
    first, second = ranks(together, *[{"MEETINGS": kc.dir}] * 2, files=FILES)
    assert first.said and second.said
    assert not first.warnings + second.warnings


def test_a_kernels_key_names_the_ptxas_of_inductors_workers_whatever_came_first(job, kc):
    keys = """
        from made_up_tuning import *
        from torch._inductor.async_compile import AsyncCompile
        from torch._inductor.runtime import compile_tasks
        from triton.compiler.compiler import make_backend

        a100 = no_gpu.GPUTarget("cuda", 80, 32)  # for later GPUs, Triton may have a second ptxas
        compile_tasks.__file__ = os.environ["SHIPPED"] + "/_inductor/runtime/compile_tasks.py"
        say("release 99" in make_backend(a100).hash())
        AsyncCompile.wakeup()
        say("release 99" in make_backend(a100).hash())
    """
    for name, release in (("torch/bin/ptxas", 99.0), ("chosen", 98.0)):
        kc.script(name, f"echo release {release}")
    assert job(keys, files=FILES, SHIPPED=kc.dir / "torch").said == [False, True]
    assert job(keys, files=FILES, SHIPPED=kc.dir / "none").said == [False, False]
    chosen = {"SHIPPED": kc.dir / "torch", "TRITON_PTXAS_PATH": kc.dir / "chosen"}
    assert job(keys, files=FILES, **chosen).said == [False, False]


def test_a_program_may_import_inductors_kernels_before_its_compiler(kc):
    imports = "import torch._inductor.runtime.triton_heuristics, torch._inductor.select_algorithm"
    command = [KERNCACHE, "run", "--", sys.executable, "-c", imports]
    assert "kerncache: " not in kc.run(*command, timeout=600).stderr


def test_a_moved_seam_costs_one_warning(job):
    moved = """
        import importlib
        from made_up_tuning import *
        from kerncache.adapters.tuning import _kernels

        del triton_heuristics.CachingAutotuner._coordinate_descent_tuning
        importlib.reload(_kernels)
        say(launch(best=64, descend=False)[0])
    """
    done = job(moved, files=FILES, KERNCACHE_STRICT=0)
    assert [done.said, len(done.warnings)] == [[64], 1]
