"""Compiled graphs go through the store. Every job compares its results with eager mode's."""

import pytest
from harness import World

pytestmark = pytest.mark.torch

INFER = "check(product, matrix(), matrix())\n"
TRAIN = "check(product, matrix(grad=True), matrix())\n"


def test_a_fresh_folder_hits_forward_and_backward(job):
    assert job(TRAIN).said == ["miss"]
    assert job(TRAIN, KERNCACHE_REQUIRE_HIT=1).said == ["hit"]


def test_a_graph_is_stored_while_other_builds_fill_the_pool(job, kc):
    kc.restart("--jobs", "1", "--express-jobs", "no")
    job("check(product, matrix(8), matrix())")  # PyTorch's first use runs a compiler
    gate = kc.gate()
    kc.start_build("--compiler", gate.path, kc.write("long.c", ""))
    gate.wait()
    assert job(INFER).said + job(INFER).said == ["miss", "hit"]


def test_a_required_hit_that_is_missing_is_an_error(job):
    assert "a hit is required" in job(INFER, KERNCACHE_REQUIRE_HIT=1, fails=True).errors


def test_variants_with_other_guards_coexist(job):
    """Inductor guards on whether a size fits in 32 bits, and PyTorch's key leaves that out."""
    text = """
        import torch._inductor.lowering as lowering
        from torch._inductor.virtualized import V

        original = lowering.lowerings[torch.ops.aten.mm.default]

        def guarding(a, b):
            V.graph.sizevars.guard_or_false(a.get_size()[0] > 10)
            return original(a, b)

        lowering.lowerings[torch.ops.aten.mm.default] = guarding
        a = matrix({rows}, 4)
        torch._dynamo.mark_dynamic(a, 0)
        check(product, a, matrix(4, 4))
    """
    outcomes = [job(text.format(rows=rows)).said[0] for rows in (6, 20, 7, 21)]
    assert outcomes == ["miss", "miss", "hit", "hit"]


def test_a_graph_in_pytorchs_own_folder_is_stored_when_it_is_used(job):
    stock = job(TRAIN, KERNCACHE_DISABLE=1)
    assert job(TRAIN, after=stock).said == ["hit"]
    assert job(TRAIN).said == ["hit"]


def test_a_folder_that_kerncache_filled_serves_pytorch_alone(job):
    job(TRAIN)
    filled = job(TRAIN)
    assert job(TRAIN, after=filled, KERNCACHE_DISABLE=1).said == ["hit"]


def test_recache_compiles_again_and_the_new_graph_hits(job):
    cold = job(INFER)
    assert job(INFER, after=cold, KERNCACHE_RECACHE=1).said == ["miss"]
    assert job(INFER).said == ["hit"]


def test_graphs_travel_in_a_bundle(job, kc):
    job(TRAIN)
    kc.cli("export", "graphs.bundle")
    with World() as other:
        other.start()
        other.cli("import", kc.dir / "graphs.bundle")
        assert job(TRAIN, KERNCACHE_SOCKET=other.socket).said == ["hit"]


@pytest.mark.parametrize(
    "setting",
    [
        "torch.compiler.config.force_disable_caches = True",
        "torch._inductor.config.fx_graph_cache = False",
        "torch._inductor.config.fx_graph_remote_cache = True",
        "os.environ['KERNCACHE_DISABLE'] = '1'",
    ],
)
def test_nothing_is_served_where_the_user_chose_otherwise(job, setting):
    text = f"{setting}\n{INFER}"
    assert [job(text).said, job(text).said] == [["miss"], ["miss"]]


def test_without_a_daemon_the_job_goes_on(job, kc):
    kc.stop()
    done = job(TRAIN, KERNCACHE_STRICT=0)
    assert done.said == ["miss"]
    assert len(done.warnings) <= 1


def test_a_fault_in_the_adapter_costs_one_warning(job):
    broken = """
        from kerncache.adapters.inductor import _facts
        _facts.digest = None
        check(product, matrix(), matrix())
        check(product, matrix(8, 8), matrix(8, 8))
    """
    done = job(broken, KERNCACHE_STRICT=0)
    assert done.said == ["miss", "miss"]
    (warning,) = done.warnings
    assert warning.endswith("graphs stay in PyTorch's own cache")


# A back end like vLLM's: the program is compiled ahead of time, and each graph on its own.
AHEAD_OF_TIME = """
    from torch._dynamo.utils import counters
    from torch._inductor import CompiledArtifact, standalone_compile

    def backend(graph, inputs):
        saved = os.environ["REPORT"] + ".graph"
        standalone_compile(graph, inputs, dynamic_shapes="from_graph").save(path=saved)
        say(dict(counters["inductor"]).get("fxgraph_cache_miss", 0))
        return CompiledArtifact.load(path=saved)

    with torch._functorch.config.patch(bypass_autograd_cache_key=True):
        compare(product, matrix(), matrix(), backend=backend)
"""


def test_a_graph_that_a_back_end_compiles_on_its_own_hits_and_can_be_saved(job):
    assert [job(AHEAD_OF_TIME).said, job(AHEAD_OF_TIME).said] == [[1], [0]]


def test_a_graph_with_a_random_key_is_not_stored(job, kc):
    text = """
        from torch._functorch._aot_autograd import autograd_cache

        def refuse(*args, **kwargs):
            raise autograd_cache.BypassAOTAutogradCache("no key")

        autograd_cache.check_cacheable = refuse
        torch._functorch.config.bypass_autograd_cache_key = True
        check(product, matrix(), matrix())
    """
    job(text)
    stored = kc.stats()["entries"]
    assert job(text).said == ["traced"]
    assert kc.stats()["entries"] == stored


def test_a_graph_whose_guards_were_dropped_is_not_stored(job):
    """vLLM's older adaptor and SGLang's give Inductor a shape environment without guards."""
    text = """
        from unittest.mock import patch

        class NoGuards:
            guards, var_to_hint_override = [], {}
            get_pruned_guards = lambda *args, **kwargs: []
            produce_guards_expression = lambda *args, **kwargs: ""
            evaluate_guards_expression = lambda *args, **kwargs: True

        torch._functorch.config.enable_autograd_cache = False
        with patch("torch._inductor.codecache.FxGraphCache._get_shape_env", lambda: NoGuards()):
            check(product, matrix(), matrix())
    """
    assert [job(text).said, job(text).said] == [["miss"], ["miss"]]


def test_why_and_the_report_tell_of_graphs(job, kc):
    def run(shape):
        journal = kc.cli("run", "--", "printenv", "KERNCACHE_JOURNAL").stdout.strip()
        text = f"check(product, matrix({shape}), matrix())"
        job(text, KERNCACHE_JOURNAL=journal)
        return next(each for each in kc.report()["compilers"] if each["name"] == "torch-graph")

    cold = run("4")
    warm = run("4")
    assert (cold["builds"], cold["hits"], warm["builds"], warm["hits"]) == (2, 0, 0, 1)
    assert warm["saved_ms"] <= cold["waited_ms"]
    run("8")
    assert "shapes 8x4,4x4, not 4x4,4x4" in kc.cli("why", "graph_product").stdout


def test_the_graph_of_one_of_pytorchs_modules_is_named_after_that(job, kc):
    job("compare(torch.nn.Sequential(torch.nn.Linear(4, 4, bias=False)), matrix())")
    assert "graph_Sequential.forward " in kc.cli("ls").stdout
