"""The table of adapters, with a small framework of the test's own."""

import pytest

ADD_TO_TABLE = """
        import sys, kerncache.adapters
        kerncache.adapters.ADAPTERS.append(("toy_adapter", "toy.jit", "Toy"))
        kerncache.adapters.__path__.append(".")
"""


@pytest.fixture
def toy(tmp_path):
    (tmp_path / "toy").mkdir()
    (tmp_path / "toy/__init__.py").write_text("")
    (tmp_path / "toy/jit.py").write_text("def build(): return 'theirs'")
    (tmp_path / "toy_adapter.py").write_text(
        "from kerncache.adapters._seams import Seams\n"
        "seams = Seams('Toy', importers=())\n"
        "def part(name):\n"
        "    return lambda: seams.replace('toy.jit', name, lambda old: lambda: 'not ' + old())\n"
        "seams.install([(part('link'), 'Toy links'), (part('build'), 'Toy builds')])\n"
    )


@pytest.mark.parametrize("before", ["pass", "import toy.jit"])
def test_an_adapter_loads_with_its_module_and_loses_only_the_part_without_a_seam(
    python, toy, before
):
    code = f"""
        {before}{ADD_TO_TABLE}
        kerncache.enable()
        import toy
        print(("kerncache.adapters.toy_adapter" in sys.modules) == ("toy.jit" in sys.modules))
        from toy.jit import build
        print(build())
    """
    process = python(code, run=False, KERNCACHE_STRICT="0")
    assert process.finish() == ["True", "not theirs"]
    assert process.errors == "kerncache: this Toy has no toy.jit.link; Toy links\n"
