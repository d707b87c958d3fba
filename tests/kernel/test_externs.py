"""`kerncache externs` on the libdevice that comes with Triton, against Triton's tool and module."""

import ast
import importlib.util
import json
import os
import re
import sys
from pathlib import Path

import pytest
import triton
from triton.backends.compiler import GPUTarget
from triton.language.extra.cuda import libdevice as tritons_module
from triton.tools.build_extern import Libdevice

from kerncache.kernel import Externs, InputError


@pytest.fixture(scope="module")
def bitcode(backends):
    return backends / "nvidia/lib/libdevice.10.bc"


@pytest.fixture(scope="module")
def text(bitcode, run, tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "libdevice.ll"
    run("llvm-dis", bitcode, "-o", path)
    return path


@pytest.fixture
def externs(tool):
    def generate(library, *words, **options):
        return tool(
            "externs",
            "--lib-path",
            library,
            "--lib-name",
            "libdevice",
            "--output",
            "out",
            *words,
            **options,
        )

    return generate


def tables(path):
    """Symbol: (operation, argument types, result type, whether that becomes a truth value)."""
    found = {}
    for function in ast.parse(Path(path).read_text()).body:
        for table in (node for node in ast.walk(function) if isinstance(node, ast.Dict)):
            for key, value in zip(table.keys, table.values, strict=True):
                symbol, result = value.elts
                types = tuple(call.args[0].value for call in key.elts)
                is_test = "core.int1," in ast.unparse(function)
                found[symbol.value] = (function.name, types, result.args[0].value, is_test)
    return found


def test_symbols_names_and_types_are_those_of_tritons_tool(externs, bitcode, text):
    report = json.loads(externs(bitcode, "--json").stdout)
    theirs = Libdevice("")
    theirs.parse_symbols(str(text))
    ours = {symbol: row[:3] for symbol, row in tables("out/libdevice.py").items()}
    assert ours == {
        s.name: (s.op_name, tuple(s.arg_types), s.ret_type) for s in theirs.symbols.values()
    }
    assert report["symbols"] == len(ours) >= 325
    defined = set(re.findall(r"^define .*?@(\w+)", text.read_text(), re.MULTILINE))
    assert {item["symbol"] for item in report["skipped"]} == defined - set(ours)


def test_the_only_differences_from_tritons_module_are_additions(externs, text):
    externs(text)
    ours, theirs = tables("out/libdevice.py"), tables(tritons_module.__file__)
    assert {symbol: ours.get(symbol) for symbol in theirs} == theirs
    # Triton leaves min and max to tl.minimum and tl.maximum; fast_tanhf is newer than its module.
    assert {ours[symbol][0] for symbol in ours.keys() - theirs} - {"fast_tanhf"} == {"min", "max"}
    ours, theirs = without_tables("out/libdevice.py"), without_tables(tritons_module.__file__)
    assert {name: ours.get(name) for name in theirs} == theirs


def without_tables(path):
    """Each function's code, less its table of overloads."""
    functions = [f for f in ast.parse(Path(path).read_text()).body if hasattr(f, "name")]
    return {f.name: re.sub(r"\{.*\}", "", ast.unparse(f)) for f in functions}


def test_skipped_definitions_are_listed_with_reasons(externs, text):
    lines = externs(text).stdout.splitlines()
    assert "skipped __nv_frexp: takes a pointer" in lines
    assert "skipped __nv_half2float: takes i16" in lines
    assert "skipped __nv_fmaf_ieee_rn: an ieee variant" in lines
    assert "skipped __internal_accurate_pow: internal to the library" in lines


def test_a_newer_llvms_text_as_windows_saves_it_gives_the_same_stubs(externs, bitcode, text):
    newer = re.sub(r"(?m)^define (?!internal)", "define dso_local noundef ", text.read_text())
    newer = newer.replace("noundef i32 @", "noundef range(i32 0, 33) i32 @")
    newer = newer.replace("(float %", "(float noundef nofpclass(nan inf) %").replace(
        "float*", "ptr"
    )
    Path("new lib.LL").write_bytes(("\ufeff" + newer.replace("\n", "\r\n")).encode())
    externs("new lib.LL", "--llvm-dis", "/not/needed")
    from_bitcode = Externs(bitcode)
    assert Path("out/libdevice.py").read_text() == from_bitcode.python
    assert Path("out/libdevice.h").read_text() == from_bitcode.header
    assert [o["symbol"] for o in from_bitcode.operations["add_rn"]] == [
        "__nv_dadd_rn",
        "__nv_fadd_rn",
    ]
    assert from_bitcode.skipped["__nv_sincos"] == "returns void"


@pytest.mark.parametrize("step", [11, pytest.param(1, marks=pytest.mark.slow)], ids=["some", "all"])
def test_triton_compiles_calls_of_the_stubs(text, tmp_path, monkeypatch, step):
    stubs = Externs(text)
    stubs.write(tmp_path)
    kinds = {
        "int32": "i32",
        "uint32": "u32",
        "int64": "i64",
        "uint64": "u64",
        "fp32": "fp32",
        "fp64": "fp64",
    }
    lines = [
        "import libdevice, triton, triton.language as tl",
        "@triton.jit",
        f"def every(out, {', '.join(kinds)}):",
    ]
    symbols = set()
    for name, overloads in list(stubs.operations.items())[::step]:
        for overload in overloads:
            call = f"libdevice.{name}({', '.join(overload['arguments'])})"
            lines.append(f"    tl.store(out + {len(symbols)}, {call})")
            symbols.add(overload["symbol"])
    (tmp_path / "every.py").write_text("\n".join(lines))
    monkeypatch.syspath_prepend(tmp_path)
    kernel = importlib.import_module("every").every
    del sys.modules["every"], sys.modules["libdevice"]
    source = triton.compiler.ASTSource(kernel, {"out": "*fp64", **kinds})
    compiled = triton.compile(source, target=GPUTarget("cuda", 90, 32))
    assert set(re.findall(r'symbol = "(\w+)"', compiled.asm["ttir"])) == symbols
    assert ".extern .func" not in compiled.asm["ptx"]


def test_the_c_header_agrees_with_the_library_in_c_and_cuda(externs, text, cc, nvcc):
    externs(text)
    header = Path("out/libdevice.h").read_text()
    assert set(re.findall(r"(__nv_\w+)\(", header)) == set(tables("out/libdevice.py"))
    check = "unsigned __nv_usad(unsigned, unsigned, unsigned), __nv_float2uint_rn(float);"
    check += "int __nv_sad(int, int, unsigned); long long __nv_llrint(double);"
    cc("-fsyntax-only", "-Wall", "-Werror", "-include", "out/libdevice.h", "-xc", "-", input=check)
    Path("k.cu").write_text(
        '#include "out/libdevice.h"\n__global__ void k(float *x) { *x = __nv_fast_sinf(*x); }'
    )
    nvcc("-ptx", "k.cu")
    assert "sin.approx" in Path("k.ptx").read_text()


def test_a_missing_llvm_dis_is_named(externs, bitcode):
    error = externs(bitcode, env={**os.environ, "PATH": "/none"}, status=1).stderr
    assert "needs llvm-dis, and 'llvm-dis' was not found" in error
    with pytest.raises(InputError, match="'/none/llvm-dis-9' was not found"):
        Externs(bitcode, llvm_dis="/none/llvm-dis-9")


def test_an_llvm_dis_that_is_too_old_is_named(externs, bitcode):
    complaint = (
        "error: Unknown attribute kind (86) (Producer: 'LLVM17.0.0git' Reader: 'LLVM 14.0.6')"
    )
    Path("old").write_text(f'#!/bin/sh\necho "{complaint}" >&2\nexit 1\n')
    Path("old").chmod(0o755)
    error = externs(bitcode, "--llvm-dis", "./old", status=1).stderr
    assert (
        "'./old' is too old: it is from LLVM 14, and the bitcode needs the llvm-dis of LLVM 17"
        in error
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "defines no function"),
        (b"\x7fELF\0\0", "neither LLVM bitcode nor LLVM text"),
        (b"BC\xc0\xde\x35\x14\0\0", "the bitcode is damaged"),
        (b"\ndefine float @__nv_sinf(float", "bad:2: malformed definition"),
    ],
)
def test_a_bad_library_writes_nothing(externs, content, message):
    Path("bad").write_bytes(content)
    assert message in externs("bad", status=1).stderr
    assert not Path("out").exists()


def test_bad_arguments(tool, externs, text):
    assert "unknown library 'ocml'" in externs(text, "--lib-name", "ocml", status=1).stderr
    assert "--lib-name is missing" in tool("externs", "--lib-path", text, status=2).stderr
