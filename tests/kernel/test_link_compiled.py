"""The linker on what triton.tools.compile really writes."""

import itertools
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import triton
from triton.backends.compiler import GPUTarget
from triton.tools.compile import CompileArgs, compile_kernel

from kerncache.kernel import Linker

TRITONS_LINKER = Path(triton.__file__).parent / "tools/link.py"
KERNELS = """
import triton
import triton.language as tl

@triton.jit
def fill(x, n, step, VALUE: tl.constexpr):
    tl.store(x + n * step, VALUE)

@triton.jit
def shifted(VALUE: tl.constexpr, x, n, step):
    tl.store(x + n * step, VALUE)

@triton.jit
def late(N: tl.constexpr, x, factor):
    tl.store(x, factor * N)

@triton.jit
def wide(a0, a1, a2, a3, a4, a5, a6, a7, a8, a9, a10, a11, x):
    tl.store(x, a0)

@triton.jit
def scale(x, bool, größe, N: tl.constexpr):
    tl.store(x + größe, bool * N)

@triton.jit
def bare(x, factor):
    tl.store(x, factor)

@triton.jit
def idle(N: tl.constexpr):
    pass
"""


@pytest.fixture
def compiled(tool, monkeypatch):
    """Compiles one variant, with a stand-in for the GPU's driver, and returns its header."""
    Path("kernels.py").write_text(KERNELS)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def compile_variant(name, signature, backend="cuda"):
        target = GPUTarget(*{"cuda": ("cuda", 90, 32), "hip": ("hip", "gfx942", 64)}[backend])
        driver = triton.backends.backends["nvidia" if backend == "cuda" else "amd"].driver
        types = sys.modules[driver.__module__].ty_to_cpp
        stand_in = SimpleNamespace(get_current_target=lambda: target, map_python_to_cpp_type=types)
        monkeypatch.setattr(triton.runtime.driver, "_active", stand_in)
        _, files = compile_kernel(CompileArgs("kernels.py", name, signature, "1, 1, 1"))
        return next(file for file in files if file.suffix == ".h")

    return compile_variant


@pytest.fixture(scope="module")
def driver(fake_driver):
    return fake_driver()


def launches(run, driver, library, calls):
    """The variant that each call launches, or its error. A process of its own loads them."""
    script = """if True:
        import ctypes, json, sys
        driver, library = ctypes.CDLL(sys.argv[1]), ctypes.CDLL(sys.argv[2])
        launched = ctypes.c_char_p.in_dll(driver, "fake_launched")
        kinds = {int: ctypes.c_int64, float: ctypes.c_double}
        print(json.dumps([
            library[name](None, *(kinds[type(value)](value) for value in values))
            or launched.value.decode().removesuffix("_cubin")
            for name, *values in json.load(sys.stdin)
        ]))"""
    return json.loads(
        run(
            sys.executable, "-c", script, driver, Path(library).resolve(), input=json.dumps(calls)
        ).stdout
    )


def symbol(header):
    return header.stem.replace(".", "_")


@pytest.fixture
def linked(tool, cc, run, driver):
    """Links headers into WHOSE.so, with kerncache ("ours") or with Triton's linker ("theirs")."""

    def link(whose, headers):
        if whose == "ours":
            tool("link", *headers, "-o", whose)
        else:
            run(sys.executable, TRITONS_LINKER, *headers, "-o", whose)
        sources = [header.with_suffix(".c") for header in headers]
        cc("-shared", "-fPIC", f"{whose}.c", *sources, driver, "-o", f"{whose}.so")
        return f"{whose}.so"

    return link


def test_real_variants_launch_as_with_tritons_linker(compiled, linked, run, driver):
    signatures = ["*i32, i32, i32", "*i32:16, i32, i32", "*i32:16, i32:16, i32", "*i32, i32, i32:1"]
    headers = [compiled("fill", f"{signature}, 7") for signature in signatures]
    ours, theirs = linked("ours", headers), linked("theirs", headers)
    calls = [["fill", *values] for values in itertools.product([256, 260], [32, 5], [1, 3], [0, 1])]
    results = launches(run, driver, ours, calls)
    assert results == launches(run, driver, theirs, calls)
    assert set(results) == {*map(symbol, headers), 1}
    assert run("nm", "-Dj", "--defined-only", ours).stdout == (
        run("nm", "-Dj", "--defined-only", theirs).stdout
    )


def test_a_hinted_float_and_unusual_names_link_as_with_tritons_linker(
    compiled, linked, run, driver
):
    headers = [compiled("scale", f"*fp32:16, fp32{hint}, i32, 4") for hint in ("", ":16")]
    assert "double bool, int32_t größe" in headers[0].read_text()
    calls = [["scale_default", 256, factor, 3] for factor in (32.0, 32.5, 5.0)]
    results = launches(run, driver, linked("ours", headers), calls)
    assert results == [symbol(headers[i]) for i in (1, 1, 0)]
    if not triton.__version__.startswith("3.6"):  # which writes `%` on a double
        assert results == launches(run, driver, linked("theirs", headers), calls)


def test_a_float_that_equals_one_is_still_passed_as_a_float(compiled, linked, run, driver):
    headers = [compiled("bare", f"*fp32, fp32{hint}") for hint in (":1", "")]
    calls = [["bare", 4, factor, algo_id] for factor, algo_id in ((1.0, 0), (1.5, 0), (1.5, 1))]
    results = launches(run, driver, linked("ours", headers), calls)
    assert results == [symbol(headers[0]), 1, symbol(headers[1])]


def test_a_hinted_float_is_refused_only_if_a_constant_could_have_shifted_the_hint(tool, compiled):
    tool("link", compiled("bare", "*fp32, fp32:16"), "-o", "out")
    # In both headers the hint falls on the float, and neither says where the constant stood.
    meant = compiled("scale", "*fp32, fp32:16, i32, 4")
    shifted = compiled("late", "4, *fp32:16, fp32")
    for header in (meant, shifted):
        error = tool("link", header, "-o", "out", status=1).stderr
        assert "If you gave it that hint, compile the variant without it" in error
        assert "put the kernel's constants last" in error


def test_a_linkers_own_header_among_the_inputs_is_passed_over(tool, compiled, run):
    header = compiled("fill", "*i32, i32, i32, 7")
    tool("link", header, "-o", "ours")
    first = Path("ours.c").read_text()
    run(sys.executable, TRITONS_LINKER, "ours.h", header, "-o", "theirs")
    tool("link", "ours.h", header, "theirs.h", "-o", "ours")
    assert Path("ours.c").read_text() == first
    assert "there are no headers" in tool("link", "ours.h", "-o", "out", status=1).stderr


def test_a_hint_with_a_two_digit_index_stays_on_its_argument(tool, compiled):
    header = compiled("wide", "i32:16, " + "i32, " * 11 + "*i32:16")
    (kernel,) = json.loads(tool("link", header, "-o", "out", "--json").stdout)["kernels"]
    assert kernel["algorithms"][0]["variants"][0]["multiple_of_16"] == ["a0", "x"]


@pytest.mark.parametrize("signature", ["7, *i32, i32, i32:16", "7, *i32, i32:1, i32"])
def test_a_constant_that_shifts_a_hint_is_refused(tool, compiled, signature):
    header = compiled("shifted", signature)
    line = 1 + header.read_text().partition("// tt-linker:")[0].count("\n")
    error = tool("link", header, "-o", "out", status=1).stderr
    assert f"{header}:{line}: " in error
    assert "put the kernel's constants last" in error


def test_a_real_hip_header_links_if_it_has_a_directive(tool, compiled, cc, kc, backends):
    header = compiled("fill", "*i32:16, i32, i32, -0.5", "hip")
    if triton.__version__.startswith("3.6"):
        assert "no '// tt-linker:' line" in tool("link", header, "-o", "out", status=1).stderr
        return
    tool("link", header, "-o", "out")
    cc("-fsyntax-only", "-Wall", "-Werror", "-include", header, "-include", "out.h", "out.c")
    rocm = kc.dir / "rocm"
    (rocm / "lib").mkdir(parents=True)
    (rocm / "include").symlink_to(backends / "amd/include")
    cc("-shared", "-xc", "-", "-o", rocm / "lib/libamdhip64.so", input="void hipModuleUnload() {}")
    library = kc.cli("link", header.resolve(), "--shared", env={"ROCM_PATH": rocm}).stdout.strip()
    assert "[libamdhip64.so]" in kc.run("readelf", "-d", library).stdout
    cuda = compiled("fill", "*i32, i32, i32, 7")
    assert "mixed back ends" in tool("link", header, cuda, "-o", "out", status=1).stderr


def test_shared_gives_one_cached_library_that_follows_its_variants(
    kc, compiled, run, driver, backends, tmp_path
):
    headers = [compiled("fill", "*i32:16, i32, i32, 7"), compiled("idle", "3")]
    flags = [f"-I{backends}/nvidia/include", f"-L{driver.parent}"]

    def link(*options, **more):
        return kc.cli("link", *headers, "--shared", *options, "--", *flags, cwd=tmp_path, **more)

    kc.env["CUDA_HOME"] = "/no/toolkit"
    first, second = json.loads(link("--json").stdout), json.loads(link("--json").stdout)
    assert (first["outcome"], second["outcome"]) == ("built", "hit")
    assert link().stdout == first["path"] + "\n"
    calls = [["fill_default", 256, 1, 1], ["fill_default", 260, 1, 1], ["idle_default"]]
    assert launches(run, driver, first["path"], calls) == [
        symbol(headers[0]),
        1,
        symbol(headers[1]),
    ]

    source = headers[0].with_suffix(".c")
    source.write_text(source.read_text() + "#error recompiled\n")
    assert "#error recompiled" in link("-o", "out", status=1).stderr
    source.unlink()
    assert f"its source, {source}: No such file" in link("-o", "out", status=1).stderr
    assert not Path("out.h").exists()


def test_python_builds_the_library(kc, compiled, run, driver, backends, monkeypatch):
    monkeypatch.setenv("KERNCACHE_SOCKET", str(kc.socket))
    header = compiled("fill", "*i32, i32, i32, 7")
    flags = [f"-I{backends}/nvidia/include", f"-L{driver.parent}"]
    path = Linker([header], prefix="my_").build("mine", flags=flags)
    assert Path(path).name == "mine.so"
    assert launches(run, driver, path, [["my_fill_default", 4, 1, 1]]) == [symbol(header)]
    assert kc.stats()["builds"] == 1
