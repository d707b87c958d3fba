"""Equal GPUs share the results of @triton.autotune, and cold ranks share its benchmarking."""

import textwrap

import pytest
from servers import Redis

pytestmark = pytest.mark.usefixtures("triton")

PRELUDE = """
from small_kernels import *
import fake_cuda
from kerncache.adapters.tuning import _shared

BEST = int(os.environ.get("BEST", 8))
measured, before_measure, launched = [], [], []

def benchmark(call, quantiles):
    for each in before_measure:
        each()
    call()
    measured.append(launched[-1])
    return [1.0 + abs(launched[-1] - BEST)] * 3

no_gpu.Driver.get_benchmarker = lambda self: benchmark

def note(named):
    launched.append(named["BLOCK"])

def tuned(blocks=(4, 8, 16), kernel=fill, **options):
    configs = [triton.Config({"BLOCK": block}, pre_hook=note) for block in blocks]
    return triton.autotune(configs, key=[], **options)(kernel)

def tune(tuner, *arguments, **options):
    "Returns the winner, and the blocks that this process measured."
    measured.clear()
    tuner[(1,)](*(arguments or [no_gpu.tensor()]), **{"SALT": SALT, **options})
    return [tuner.best_config.kwargs["BLOCK"], list(measured)]

def pause_once():
    before_measure.clear(), fake_cuda.before_synchronize.clear()
    pause()
"""
ALL = [4, 8, 16]


def program(code):
    return PRELUDE + textwrap.dedent(code)


def test_a_fresh_container_on_an_equal_gpu_loads_only_the_winner(python):
    assert python(program("say(tune(tuned()))")).finish() == [[8, ALL]]
    fresh = program("say(tune(tuned())); say(len(fill.device_caches[0][0]))")
    assert python(fresh, BEST=4, GPU_UUID="two").finish() == [[8, []], 1]


@pytest.mark.parametrize("way", ["bundle", "redis"])
def test_a_result_reaches_another_node(python, own_daemon, world, way):
    def tune_on(node, **variables):
        return python(program("say(tune(tuned()))"), KERNCACHE_SOCKET=node.socket, **variables)

    world.cli("keygen", "key")
    with Redis() as redis:
        shared = ["--remote-scopes", "own=team", "--signing-key", world.dir / "key"]
        flags = ["--remote", redis.url, *shared] if way == "redis" else []
        first, second = own_daemon(*flags), own_daemon(*flags)
        assert tune_on(first).finish() == [[8, ALL]]
        if way == "bundle":
            first.cli("export", world.dir / "bundle")
            second.cli("import", world.dir / "bundle")
        first.stop()  # which ends its uploads
        assert tune_on(second, BEST=4, GPU_UUID="two").finish() == [[8, []]]


def test_recache_replaces_tritons_own_result(python):
    steps = program("""
        def step(best, recache=""):
            global BEST
            BEST, os.environ["KERNCACHE_RECACHE"] = best, recache
            configs = [triton.Config({"BLOCK": block}) for block in (4, 8)]
            tuner = triton.autotune(configs, key=["SALT"], cache_results=True, pre_hook=hook)(fill)
            say(tune(tuner)[0])

        def hook(named, reset_only=False):
            note(named)

        step(4), step(8), step(8, recache="1")
        os.environ["KERNCACHE_TUNING"] = "off"
        step(4)
    """)
    assert python(steps).finish() == [4, 4, 8, 8]


def test_tuning_can_be_switched_off_or_done_again(python):
    steps = program("""
        def step(best, **variables):
            global BEST
            BEST = best
            os.environ.update(variables)
            say(tune(tuned()))
            for name in variables:
                del os.environ[name]

        step(4, KERNCACHE_TUNING="off")
        step(8)
        step(16, KERNCACHE_TUNING="off")
        step(16)
        step(16, KERNCACHE_RECACHE="1")
        step(4)
    """)
    assert python(steps).finish() == [[4, ALL], [8, ALL], [16, ALL], [8, []], [16, ALL], [16, []]]


def test_each_thing_that_the_result_depends_on_is_in_its_key(python):
    changes = program("""
        from unittest.mock import patch
        from triton.runtime import cache

        @triton.jit
        def scale(out, count, factor, BLOCK: tl.constexpr, SALT: tl.constexpr, MODE: tl.constexpr):
            pass

        @triton.jit
        def other(out, count, factor, BLOCK: tl.constexpr, SALT: tl.constexpr, MODE: tl.constexpr):
            return

        class Tensor:
            def __init__(self, dtype=tl.float32, shape=(4, 4), strides=(4, 1), address=0):
                self.dtype, self.shape = dtype, shape
                self.stride, self.data_ptr = lambda: strides, lambda: address

        def trial(name, kernel=scale, blocks=(4, 8), out=Tensor(), count=5, factor=1.0, **options):
            if "MODE" not in getattr(kernel, "values", ()):
                options.setdefault("MODE", 1.0)
            if tune(tuned(blocks, kernel), out, count, factor, **options)[1]:
                say(name)

        # Nothing is compiled: only the keys matter here.
        triton.JITFunction.run = lambda *args, **kwargs: None
        trial("first")
        trial("the same")
        trial("another address", out=Tensor(address=4096))
        trial("another float", factor=2.0)
        trial("code", kernel=other)
        trial("configurations", blocks=(4, 16))
        trial("their order", blocks=(8, 4))
        trial("dtype", out=Tensor(dtype=tl.float16))
        trial("shape", out=Tensor(shape=(2, 4)))
        trial("strides", out=Tensor(strides=(1, 4)))
        trial("alignment", out=Tensor(address=4))
        trial("integer", count=6)
        trial("constexpr", MODE=2.0)
        trial("option", maxnreg=64)
        for mode in (1, 2):
            trial("heuristic", kernel=triton.heuristics({"MODE": lambda named: mode})(scale))
        for name in ("name", "memory", "driver", "sms"):
            with patch.dict(fake_cuda.gpu, {name: "7"}):
                trial(name)
        with patch.dict(os.environ, DISABLE_LLVM_OPT="1"):
            trial("variable")
        with patch.dict(os.environ, TRITON_DEFAULT_FP_FUSION="0"):
            trial("fusion")
        with patch.object(cache, "triton_key", lambda: "another"):
            trial("Triton")
        with patch.object(CUDABackend, "hash", lambda self: "another"):
            trial("ptxas")
        trial("the same again")
    """)
    assert python(changes).finish() == [
        *["first", "code", "configurations", "their order", "dtype", "shape", "strides"],
        *["alignment", "integer", "constexpr", "option", "heuristic", "heuristic"],
        *["name", "memory", "driver", "sms", "variable", "fusion", "Triton", "ptxas"],
    ]


def test_a_kernel_with_its_own_benchmarker_and_a_round_without_a_winner_are_not_shared(python):
    rounds = program("""
        own = lambda call, quantiles: benchmark(call, quantiles)
        for _ in range(2):
            say(tune(tuned(do_bench=own)))
            assigned = tuned()
            assigned.do_bench = own
            say(tune(assigned))
        BEST = float("inf")
        tune(tuned())
        BEST = 16
        say(tune(tuned()))
    """)
    assert python(rounds).finish() == [*[[8, ALL]] * 4, [16, ALL]]


def test_ranks_on_one_gpu_measure_one_at_a_time_and_each_configuration_once(python, waiting):
    patient = "_shared._PATIENCE_SECONDS = 60\n"
    first = python(program(patient + "before_measure.append(pause_once); say(tune(tuned()))"))
    assert first.read() == "paused"
    second = python(program(patient + "say(tune(tuned()))"))
    waiting(1)
    first.write()
    (one,), (two,) = first.finish(), second.finish()
    assert [one[0], two[0], one[1][0], sorted(one[1] + two[1])] == [8, 8, 4, ALL]


def test_a_stuck_rank_costs_one_short_wait_and_then_takes_the_others_winner(python):
    stuck = python(program("before_measure.append(pause_once); say(tune(tuned()))"), BEST=4)
    assert stuck.read() == "paused"
    hurried = program("_shared._PATIENCE_SECONDS = 4; say(tune(tuned()))")
    assert python(hurried, BEST=16).finish() == [[16, ALL]]
    stuck.write()
    assert stuck.finish() == [[16, ALL]]


def test_a_rank_whose_gpu_is_busy_holds_nobody_up(python):
    busy = python(program("fake_cuda.before_synchronize.append(pause_once); say(tune(tuned()))"))
    assert busy.read() == "paused"
    patient = program("_shared._PATIENCE_SECONDS = 600; say(tune(tuned()))")
    assert python(patient).finish() == [[8, ALL]]
    busy.write()
    assert busy.finish() == [[8, []]]


def test_ranks_on_equal_gpus_divide_the_benchmarks_and_one_orders_the_best(python):
    """The first rank's GPU is so fast that its one timing would win unless it is taken again."""
    tuning = """
        triton.JITFunction.run = lambda *args, **kwargs: None
        _shared._PATIENCE_SECONDS = 60
        say(tune(tuned(range(4, 12))))
    """
    fast = """
        def benchmark(call, quantiles, plain=benchmark):
            timing = plain(call, quantiles)
            return [0.1] * 3 if len(measured) == 1 else timing

        before_measure.append(pause_once)
    """
    first = python(program(fast + tuning))
    assert first.read() == "paused"
    telling = "before_measure.append(lambda: len(measured) == 6 and say('at its last'))"
    second = python(program(telling + textwrap.dedent(tuning)), GPU_UUID="two")
    assert second.read() == "at its last"
    first.write()
    (one,), (two,) = first.finish(), second.finish()
    assert [one[0], two[0]] == [8, 8]
    assert [one[1][:1], two[1][:7]] == [[4], list(range(5, 12))]
    assert sorted(one[1][1:] + two[1][7:]) == [4, 7, 8]


def test_other_builds_that_fill_the_pool_do_not_hold_a_tuning_up(python, own_daemon):
    socket = own_daemon("--jobs", "1", "--express-jobs", "no").socket
    holding = "import kerncache\nwith kerncache.get_or_lease('test', 'long'): pause()"
    assert python(program(holding), KERNCACHE_SOCKET=socket).read() == "paused"
    tuning = program("triton.JITFunction.run = lambda *args, **kwargs: None; say(tune(tuned()))")
    said = [python(tuning, KERNCACHE_SOCKET=socket).finish() for _ in range(2)]
    assert said == [[[8, ALL]], [[8, []]]]


def test_a_fault_in_the_adapter_costs_one_warning(python):
    faulty = program("""
        del fake_cuda.Driver.cuDeviceGetUuid_v2
        say([tune(tuned()), tune(tuned())])
    """)
    process = python(faulty, KERNCACHE_STRICT=None)
    assert process.finish() == [[[8, ALL]] * 2]
    assert process.errors.count("each process tunes for itself") == 1


def test_the_report_counts_a_tuning_once_and_why_names_what_differs(python, kc):
    def tune(blocks=ALL):
        slow = "import time; before_measure.append(lambda: time.sleep(0.1))"
        places = {"KERNCACHE_SOCKET": kc.socket, "KERNCACHE_NODE_DIR": kc.node_dir}
        python(program(f"{slow}; tune(tuned({blocks}))"), **places).finish()
        return next(each for each in kc.report()["compilers"] if each["name"] == "tuning")

    cold, warm = tune(), tune()
    assert (cold["requests"], cold["builds"], warm["requests"], warm["hits"]) == (1, 1, 1, 1)
    assert 0 < warm["saved_ms"] <= cold["waited_ms"]
    tune([4, 8])
    assert "rebuilt: the list of configurations changed" in kc.cli("why").stdout
