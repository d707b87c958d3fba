"""Whatever changes a compiled graph makes it miss."""

import pytest

pytestmark = pytest.mark.torch

CHANGES = {
    "model": "check(lambda a, b: a @ b @ b, matrix(), matrix())",
    "shape": "check(product, matrix(8, 4), matrix())",
    "dtype": "check(product, matrix(dtype=torch.float64), matrix(dtype=torch.float64))",
    "default dtype": "torch.set_default_dtype(torch.float64); check(product, matrix(), matrix())",
    "threads": "torch.set_num_threads(2); check(product, matrix(), matrix())",
    "CPU": """
        from kerncache.adapters.inductor import _facts
        _facts.cpu_model = lambda: ["model name: another"]
        check(product, matrix(), matrix())
    """,
}


def test_each_change_misses(job):
    same = "check(product, matrix(), matrix())"
    assert [job(same).said, job(same).said] == [["miss"], ["hit"]]
    outcomes = {name: job(text).said for name, text in CHANGES.items()}
    assert outcomes == {name: ["miss"] for name in CHANGES}


def test_another_version_of_a_package_misses(job):
    text = """
        from kerncache.adapters import _host
        _host.distributions.cache_clear()  # the process that forked this one has listed them
        check(product, matrix(), matrix())
    """
    runs = [job(text, files={f"toy-{version}.dist-info/RECORD": ""}) for version in (1, 1, 2)]
    assert [run.said for run in runs] == [["miss"], ["hit"], ["miss"]]


# Each puts FACTOR into the compiled code, and PyTorch's own key does not see it.
TRACED_CODE = {
    "backward of a custom operator": """
        from settings import factor

        @torch.library.custom_op("toy::same", mutates_args=())
        def same(a: torch.Tensor) -> torch.Tensor:
            return a.clone()

        same.register_fake(lambda a: torch.empty_like(a))
        same.register_autograd(lambda context, grad: torch.addmm(grad, grad, grad, alpha=factor()))
        check(lambda a: same(a), matrix(grad=True))
    """,
    "composite operator": """
        import settings

        library = torch.library.Library("toy", "DEF")
        library.define("square(Tensor a) -> Tensor")
        square = lambda a: torch.addmm(a, a, a, alpha=settings.factor())
        library.impl("square", square, "CompositeImplicitAutograd")
        check(lambda a: torch.ops.toy.square(a), matrix())
    """,
}


@pytest.mark.parametrize("text", TRACED_CODE.values(), ids=TRACED_CODE)
def test_changed_code_behind_an_operator_misses(job, text):
    versions = ["def factor(): return 2", "# moved\ndef factor(): return 2", "factor = lambda: 3"]
    runs = [job(text, files={"settings.py": version}) for version in versions]
    assert [run.said for run in runs] == [["miss"], ["hit"], ["miss"]]
