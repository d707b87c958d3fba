"""Ranks that tune the same kernel split its configurations."""

import textwrap

import pytest

pytestmark = pytest.mark.usefixtures("triton")

PRELUDE = """
from small_kernels import *

def tuned(blocks, kernel=fill, hook=None, **options):
    configs = [triton.Config({"BLOCK": block}, pre_hook=hook) for block in blocks]
    return triton.autotune(configs, key=[], **options)(kernel)

def tune(tuner, argument=None):
    tuner[(1,)](argument or no_gpu.tensor(), SALT=SALT)
    return [timing[0] for timing in tuner.configs_timings.values()]

def blocks():
    return [constants[0] for constants in compiled]
"""


def program(code):
    return PRELUDE + textwrap.dedent(code)


def test_a_rank_compiles_what_another_has_not_begun_and_benchmarks_all(python, waiting):
    tuning = "timings = tune(tuned([4, 8, 16, 32])); say([blocks(), timings])"
    first = python(program("before_compile.append(pause); " + tuning))
    assert first.read() == "paused"
    second = python(program("before_compile.append(lambda: say('begun')); " + tuning))
    # For a moment, a rank that publishes counts as a waiter too.
    assert [second.read() for _ in range(3)] == ["begun"] * 3
    waiting(1)
    first.write()
    assert first.finish() == [[[4], [1.0] * 4]]
    assert second.finish() == [[[8, 16, 32], [1.0] * 4]]


def test_a_lone_rank_does_what_stock_triton_does(python, salt):
    """The same compiles, launches, hooks, timings and errors, in several kinds of autotuner."""
    rounds = program("""
        import gc, weakref
        from triton.tools.tensor_descriptor import TensorDescriptor

        events, launches = [], []

        def report(name, tuner, argument=None):
            try:
                outcome = [str(timing) for timing in tune(tuner, argument)]
            except triton.CompilationError as error:
                outcome = type(error).__name__
            say([name, blocks(), events, outcome])
            launches.append(len(no_gpu.launches))
            compiled.clear(), events.clear()

        def prune(configs, named, **kwargs):
            events.append("pruned")
            return configs[1:]

        tensor = no_gpu.tensor()
        hook = lambda named: events.append(named["BLOCK"])
        tuner = tuned([1, 2, 4], hook=hook, prune_configs_by={"early_config_prune": prune})
        report("tolerated failure", tuner, tensor)
        reference = weakref.ref(tensor)
        del tensor
        gc.collect()
        say(["tensor is freed", reference() is None])

        report("fatal failure", tuned([3, 5, 8]))

        doubled = triton.heuristics({"BLOCK": lambda named: 2 * named["BLOCK"]})(fill)
        report("heuristics", tuned([8, 16], doubled))

        inner = triton.autotune([triton.Config({}, num_warps=n) for n in (1, 2)], key=[])(fill)
        inner.configs[0].all_kwargs = lambda: {"maxnreg": 32}
        inner.configs[1].all_kwargs = lambda: {"maxnreg": 64}
        report("nested", tuned([64, 128], inner))

        @triton.jit
        def store(descriptor, BLOCK: tl.constexpr, SALT: tl.constexpr):
            descriptor.store([0], tl.zeros([BLOCK], tl.float32))

        def shape(named):
            named["descriptor"].block_shape = [named["BLOCK"]]

        descriptor = TensorDescriptor(no_gpu.tensor(), [1024], [1], [4])
        report("descriptor", tuned([16, 32], store, shape), descriptor)
        say(launches)
    """)
    ours, stock = python(rounds), python(rounds, KERNCACHE_DISABLE="1")
    sharing = python("import fake_cuda\n" + rounds, SALT=salt + "sharing")
    reports = ours.finish()
    assert reports == stock.finish() == sharing.finish()
    assert reports[:3] == [
        ["tolerated failure", [2, 4], ["pruned", 2, 4, 4], ["inf", "1.0"]],
        ["tensor is freed", True],
        ["fatal failure", [3], [], "CompilationError"],
    ]
    assert reports[-2] == ["descriptor", [16, 32], [], ["1.0", "1.0"]]


def test_tuning_that_is_answered_from_tritons_own_cache_compiles_only_the_winner(python, tmp_path):
    cached = program("""
        tune(tuned([4, 8, 16], cache_results=True))
        say(len(fill.device_caches[0][0]))
    """)
    loaded = [python(cached, TRITON_CACHE_DIR=tmp_path / "same").finish() for _ in range(2)]
    assert loaded == [[3], [1]]
