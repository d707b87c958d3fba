"""`kerncache link` on headers written here: its options, its refusals and what it exports."""

import json
from pathlib import Path

import pytest

from kerncache.kernel import InputError, Linker

ADD = "// tt-linker: add_aa_0d:CUdeviceptr x, int32_t n:w1\n"
STRICT = ["-Wall", "-Wextra", "-Werror", "-Wpedantic"]


def write(**headers):
    for name, text in headers.items():
        Path(f"{name}.h").write_bytes(text.encode())
    return [f"{name}.h" for name in headers]


def exported(cc, run, source):
    cc(*STRICT, "-Wmissing-prototypes", "-std=c99", "-c", source, "-o", "out.o")
    return set(run("nm", "--defined-only", "-g", "-j", "out.o").stdout.split())


def entry_points(kernel, *algorithms):
    launchers = [kernel, *(f"{kernel}_{algorithm}" for algorithm in algorithms)]
    names = {mode + name for mode in ("", "load_", "unload_") for name in launchers}
    return names | {f"{kernel}_default", f"{kernel}_get_num_algos", f"{kernel}_kernels"}


@pytest.mark.parametrize("prefix_text", ["", "my_"])
def test_every_kernel_gets_entry_points(tool, cc, run, prefix_text):
    headers = write(
        a=ADD,
        b="// tt-linker: soft_max_bb_:const float *x, unsigned long n:-1x0.5_w4\n",
        c="// tt-linker: add_cc_:CUdeviceptr x, int32_t n:w2\n// tt-linker: tick_dd_::w1\n",
    )
    tool("link", *headers, "-o", "out", "--prefix", prefix_text)
    assert exported(cc, run, "out.c") == (
        entry_points(f"{prefix_text}add", "w1", "w2")
        | entry_points(f"{prefix_text}soft_max", "m1x0p5_w4")
        | entry_points(f"{prefix_text}tick", "w1")
    )
    assert (
        "max_default(TT_StreamTy stream, const float *x, unsigned long n);"
        in Path("out.h").read_text()
    )


def test_awkward_argument_names_compile_as_c_and_cxx(tool, cc):
    names = ["algo_id", "k", "k_kernels", "new", "bool", "true", "decltype", "typeof", "größe"]
    signature = ", ".join(f"int {name}" for name in names)
    tool("link", *write(a=f"// tt-linker: k_aa_:{signature}:w1\n"), "-o", "out")
    for language in ("c", "c++"):
        cc(
            *STRICT,
            "-fsyntax-only",
            "-x",
            language,
            "-include",
            "out.h",
            "-include",
            "out.h",
            "out.c",
        )


def test_the_table_gives_way_to_a_kernel_or_a_program_with_its_name(tool, cc, run):
    headers = write(a=ADD, b=ADD.replace("add", "add_kernels"))
    tool("link", *headers, "-o", "out")
    names = entry_points("add", "w1") | entry_points("add_kernels", "w1")
    assert exported(cc, run, "out.c") == names

    tool("link", "a.h", "-o", "out")
    program = """
        #include "out.h"
        const char *add_kernels = "mine";
        CUresult add_aa_0d(CUstream stream, CUdeviceptr x, int32_t n) { return n; }
        void load_add_aa_0d(void) {}
        void unload_add_aa_0d(void) {}
        int main(void) { return add(0, 16, 42, 0); }"""
    cc("out.c", "-xc", "-", "-o", "program", input=program)
    run("./program", status=42)


def test_hip_gets_its_own_types(tool, cc):
    text = "// tt-linker-backend: hip\n// tt-linker: k_aa_0d:hipDeviceptr_t x:w1\n"
    tool("link", *write(a=text), "-o", "out")
    check = '_Static_assert(TT_ERROR_INVALID_VALUE == hipErrorInvalidValue, "");\n'
    check += "hipError_t k(hipStream_t, void *, int);\n"
    cc("-fsyntax-only", "-Werror", "-include", "out.c", "-xc", "-", input=check)
    assert "cuda" not in Path("out.h").read_text()


def test_an_argument_that_equals_one_keeps_its_wider_type(tool):
    headers = write(
        a="// tt-linker: k_aa_0c:int32_t n:1_w1\n", b="// tt-linker: k_bb_:int64_t n:_w1\n"
    )
    (kernel,) = json.loads(tool("link", *headers, "-o", "out", "--json").stdout)["kernels"]
    assert kernel["arguments"] == [{"name": "n", "type": "int64_t"}]
    assert [algorithm["name"] for algorithm in kernel["algorithms"]] == ["k_1_w1", "k__w1"]
    assert kernel["algorithms"][0]["variants"][0]["equal_to_1"] == ["n"]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("\n\n// tt-linker: add_bb_0d:int n\n", 3, "malformed directive"),
        ("// tt-linker add_bb_:int n:w1\n", 1, "malformed directive"),
        (
            "\n// tt-linker-backend: hip\n" + ADD.replace("add", "sub"),
            2,
            "mixed back ends: hip here, but cuda in a.h:1",
        ),
        ("// tt-linker-backend: metal\n", 1, "'metal' is neither"),
        (ADD, 1, "duplicate: 'add_aa_0d' is also defined by a.h:1"),
        (ADD.replace("aa", "bb"), 1, "same algorithm and hints as a.h:1"),
        ("// tt-linker: add_w1_bb_:int n:w2\n", 1, "duplicate: 'add_w1'"),
        (
            "// tt-linker: add_bb_:CUdeviceptr x, int64_t n:w1\n",
            1,
            "'int64_t' here, but 'int32_t' in a.h:1",
        ),
        ("// tt-linker: add_bb_:CUdeviceptr x, float n:w2\n", 1, "signature mismatch"),
        ("// tt-linker: add_bb_:CUdeviceptr x:w1\n", 1, "1 arguments here, but 2 in a.h:1"),
        ("// tt-linker: sub_bb_2d:CUdeviceptr x, int32_t n:w1\n", 1, "constants last"),
    ],
)
def test_a_refusal_names_the_line_and_writes_nothing(tool, tmp_path, text, line, message):
    headers = write(a=ADD, b=text, out="kept")
    error = tool("link", *headers[:2], "-o", "out", status=1).stderr
    assert error.startswith(f"kerncache: b.h:{line}: ")
    assert message in error
    assert sorted(path.name for path in tmp_path.iterdir()) == headers
    assert Path("out.h").read_text() == "kept"


def test_a_header_as_windows_saves_it_links_alike(tool):
    clean = "// tt-linker-backend: cuda\n" + ADD
    tool("link", *write(a=clean), "-o", "clean")
    saved = "\ufeff" + clean.replace("\n", " \r\n").replace(": cuda", ":CUDA")
    tool("link", *write(**{"my kernels é": saved}), "-o", "saved here.c")
    for ending in (".h", ".c"):
        assert Path("saved here" + ending).read_text() == Path("clean" + ending).read_text()


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["a.h", "-o", "a"], 1, "would overwrite an input"),
        (["a.h", "-o", "blocked"], 1, "blocked.c: Is a directory"),
        (["a.h", "-o", "none/out"], 1, "none/out.h: No such file"),
        (["a.h", "-o", "blocked.c/"], 1, "does not end in a file name"),
        (["none.h", "-o", "out"], 1, "none.h: No such file"),
        (["a.h", "plain.h", "-o", "out"], 1, "plain.h: no '// tt-linker:' line"),
        (["plain.h", "-o", "out"], 1, "plain.h: no '// tt-linker:' line"),
        (["a.h", "-o", "out", "--prefix", "1;"], 1, "cannot start a C name"),
        (["a.h"], 2, "-o OUT is missing"),
        (["-o", "out"], 2, "at least one header"),
        (["a.h", "-o", "out", "--", "-O2"], 2, "need --shared"),
    ],
)
def test_bad_arguments_change_nothing(tool, tmp_path, words, status, message):
    write(a=ADD, plain="int x;\n")
    Path("blocked.c").mkdir()
    assert message in tool("link", *words, status=status).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.h", "blocked.c", "plain.h"]
    assert Path("a.h").read_text() == ADD


def test_python_gives_what_the_command_does(tool):
    headers = write(a=ADD)
    report = json.loads(tool("link", *headers, "-o", "out", "--prefix", "p_", "--json").stdout)
    linker = Linker(map(Path, headers), prefix="p_")
    linker.write("again")
    assert report == {"backend": linker.backend, "kernels": linker.kernels}
    assert linker.header == Path("out.h").read_text() == Path("again.h").read_text()
    assert linker.source == Path("out.c").read_text() == Path("again.c").read_text()
    with pytest.raises(InputError, match=r"a\.h:1: duplicate"):
        Linker(headers * 2)
