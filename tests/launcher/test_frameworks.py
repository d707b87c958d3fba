"""The real frameworks, each run alone and under `kerncache run`."""

import re
import shutil
from importlib.util import find_spec

import pytest
from launching import needs_nvcc, run_program

# The program, what it prints, and the files that it compiles.
FRAMEWORKS = [
    pytest.param("plain_extension", "1", "*.o", marks=[pytest.mark.torch, needs_nvcc]),
    pytest.param("inductor", "[0.0, 2.0, 4.0]", "*.main.so", marks=pytest.mark.torch),
    pytest.param("triton", "True", "*.cubin", marks=pytest.mark.torch),
    pytest.param("tvm_ffi", "2", "*.o", marks=[pytest.mark.torch, needs_nvcc]),
    pytest.param("tilelang", "True", "*.cubin", marks=[pytest.mark.torch, needs_nvcc]),
    pytest.param("extension", "[0.0, 2.0, 4.0]", "*.o", marks=pytest.mark.slow),
    pytest.param(
        "flashinfer",
        "True",
        "*.o",
        marks=[
            pytest.mark.slow,
            needs_nvcc,
            pytest.mark.skipif(not find_spec("flashinfer"), reason="needs FlashInfer"),
        ],
    ),
]


def keys(home):
    """A framework names its files after its keys. Inductor names a graph's file after its content,
    which holds times, so the folder alone counts. ccache, which PyTorch puts in front of its
    compilers, spreads its counters over random folders."""
    paths = [str(path) for path in home.rglob("*") if path.is_file()]
    paths = [path for path in paths if not re.search(r"receipt|/stats$|/CACHEDIR.TAG$", path)]
    return {re.sub(r"((fxgraph/..|aotautograd)/\w+)/.*", r"\1", path) for path in paths}


def commands(home):
    return {path: path.read_text() for path in home.rglob("build.ninja")}


def times(home, pattern):
    found = {path: path.stat().st_mtime_ns for path in home.rglob(pattern)}
    assert found
    return found


@pytest.mark.parametrize(("name", "result", "compiled"), FRAMEWORKS)
def test_a_framework_does_what_it_does_alone(kc, launch, name, result, compiled):
    """A folder that was filled either way serves both, and another home compiles nothing."""
    home = kc.dir / "one"

    def run(folder="one", under_run=True, **variables):
        done = run_program(launch, name, folder, under_run, env=variables)
        assert done.result == result
        return done.grew

    run(under_run=False)
    keys_alone, commands_alone, before = keys(home), commands(home), times(home, compiled)
    run()
    assert times(home, compiled) == before

    shutil.rmtree(home)
    assert "built" in run()
    assert "not stored" not in kc.cli("why", "--limit", "0").stdout
    assert not keys(home) - keys_alone  # Inductor's probes of the CPU are remembered, not repeated
    assert commands(home) == commands_alone
    assert times(home, compiled).keys() == before.keys()
    before = times(home, compiled)
    run(under_run=False)
    assert times(home, compiled) == before

    assert set(run("other", KERNCACHE_REQUIRE_HIT=1)) == {"hit"}
