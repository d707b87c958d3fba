"""A path can shape a result without appearing in it. Each result must equal the plain command's."""

import os
import shutil

import pytest
from launching import KERNEL, needs_nvcc

SIZE = "int size = sizeof {};\n"
ASSERTING = "#include <assert.h>\nint f(int x) { assert(x); return x; }\n"
STRINGIFY = "#define STR(x) #x\n#define PATH(x) STR(x)\n"
LOCATION = """struct Loc {
    unsigned long size;
    static constexpr Loc current(const char *file = __builtin_FILE())
    { return {__builtin_strlen(file)}; }
};
#define HERE Loc::current()
"""
PASTE = "#define CAT(a, b) a##b\n"


def make_trees(world, files, names=("alice", "roberta")):
    for name in names:
        for path, text in files.items():
            world.write(f"{name}/{path}", text)
    return [world.dir / name for name in names]


def compare(launch, tree, line, outputs=("out",), **options):
    """Runs the line in `tree` plainly and through the cache, and returns the outcome. In `line`,
    @ stands for the tree."""
    words = [word.replace("@", str(tree)) for word in line.split()]

    def result(run):
        done = run(*words, cwd=tree, **options)
        files = [(tree / name).read_bytes() for name in outputs]
        for name in outputs:
            (tree / name).unlink()
        # A depfile keeps the line breaks of its first build.
        files = [
            data.replace(b"\\\n", b"").split() if name.endswith(".d") else data
            for name, data in zip(outputs, files, strict=True)
        ]
        return done, (done.stdout, done.stderr, files)

    _, plain = result(launch.world.run)
    done, cached = result(launch)
    assert cached == plain
    return done.outcome


def outcomes(launch, trees, line, **options):
    return [compare(launch, tree, line, **options) for tree in trees]


SHOWING = {
    "unrelated map": ({"m.c": SIZE.format("__FILE__")}, "gcc @/m.c -fdebug-prefix-map=/opt=/x"),
    "debug map": ({"m.c": SIZE.format("__FILE__")}, "gcc @/m.c -fdebug-prefix-map=@=."),
    "partial map": ({"m.c": ASSERTING}, "gcc @/m.c -ffile-prefix-map=/=x"),
    "map to a slot": ({"m.c": SIZE.format("__FILE__")}, "gcc m.c -ffile-prefix-map=m=@/m"),
    "extension": ({"m.c++": SIZE.format("__FILE__")}, "g++ @/m.c++"),
    "header": ({"m.c": "#include <h.h>", "i/h.h": SIZE.format("__FILE__")}, "gcc m.c -I@/i"),
    "macro of a macro": (
        {
            "m.c": '#include "h.h"\n' + SIZE.format("A"),
            "h.h": "#define A \\\n B()\n  # /**/ define B() __FI\\\nLE__\n",
        },
        "gcc @/m.c",
    ),
    "option": ({"m.c": SIZE.format("HERE")}, "gcc @/m.c -DHERE=__FILE__"),
    "pasted": ({"m.c": PASTE + SIZE.format("CAT(__FI, LE__)")}, "gcc @/m.c"),
    "pasted from four": (
        {"m.c": "#define CAT(a, b, c, d) a##b##c##d\n" + SIZE.format("CAT(__F, I, L, E__)")},
        "gcc @/m.c",
    ),
    "option without =": ({"m.c": SIZE.format("HERE")}, "gcc @/m.c -DHERE/**/__FILE__//"),
    "trigraph": ({"m.c": SIZE.format("__FI??/\nLE__")}, "gcc @/m.c -ansi"),
    "carriage returns": (
        {"m.c": "#if 0\rit's\r#endif\r" + SIZE.format("__FI\\\rLE__")},
        "gcc @/m.c",
    ),
    "like a library's folder": (
        {"m.c": "#include <h.h>", "include/cub/h.h": SIZE.format("__FILE__")},
        "gcc m.c -I@/include/cub",
    ),
    "pasted by a macro": (
        {
            "m.c": '#include "h.h"\n' + SIZE.format("LOG(INFO)"),
            "h.h": "#define LOG_INFO __FILE__\n#define LOG(level) LOG_##level\n",
        },
        "gcc @/m.c",
    ),
    "base file": (
        {"m.c": "#include <h.h>", "i/h.h": SIZE.format("__BASE_FILE__")},
        "gcc @/m.c -Ii",
    ),
    "default argument": (
        {
            "m.cc": "#include <h.h>\nint size = f();",
            "i/h.h": "constexpr int f(const char *p = __builtin_FILE())"
            "{ return __builtin_strlen(p); }",
        },
        "g++ -O2 @/m.cc -Ii",
    ),
    "source_location": (
        {
            "m.cc": "#include <source_location>\nusing L = std::source_location;\n"
            "constinit int size = __builtin_strlen(L::current().file_name());"
        },
        "g++ -O2 -std=c++20 @/m.cc",
    ),
    "a library's own location": (
        {"m.cc": "#include <h.h>\nint f() { return HERE.size; }", "i/h.h": LOCATION},
        "g++ -O2 @/m.cc -Ii",
    ),
    "that as a default argument": (
        {
            "m.cc": "#include <h.h>\nint f(Text t); int g() { return f(1); }",
            "i/h.h": LOCATION + "struct Text { long n; Text(int, Loc l = HERE) : n(l.size) {} };",
        },
        "g++ -O2 @/m.cc -Ii",
    ),
    "type of a lambda": (
        {
            "m.cc": "template <class T> int f(T) { return sizeof __PRETTY_FUNCTION__; }\n"
            "int g() { return f([] {}); }"
        },
        "clang++ -O2 @/m.cc -ffile-prefix-map=@=.",
    ),
    "excluded files": (
        {"m.c": "void f(void) {}"},
        "gcc @/m.c -finstrument-functions -finstrument-functions-exclude-file-list=alice",
    ),
    "unique names": (
        {"m.c": "static int f(void) { return 1; } int g(void) { return f(); }"},
        "clang @/m.c -funique-internal-linkage-names",
    ),
    "other charset": ({"m.c": ASSERTING}, "gcc @/m.c -fexec-charset=IBM1047"),
}


@pytest.mark.parametrize(("files", "line"), SHOWING.values(), ids=SHOWING)
def test_code_that_depends_on_a_path_is_built_for_each_folder(kc, launch, files, line):
    one, two = make_trees(kc, files)
    results = outcomes(launch, (one, two, one), f"{line} -c -o out")
    assert results == ["built", "built", "hit"]


FREE = {
    "unused macro": (
        {
            "m.c": '#include "h.h"\n#ifdef HERE\nint a; // HERE\n#endif',
            "h.h": "#define HERE __FILE__",
        },
        "gcc @/m.c",
    ),
    "unused assertion": (
        {"m.c": '#include "h.h"', "h.h": ASSERTING.replace("int f", "static inline int f")},
        "clang @/m.c",
    ),
    "standard headers": (
        {"m.cc": "#include <cassert>\n#include <cmath>\n#include <vector>\nstd::vector<int> v;"},
        "g++ -O2 -Wall -fno-rtti -march=x86-64 @/m.cc",
    ),
    "a header's own location, as in PyTorch": (
        {
            "m.cc": "#include <h.h>\nint g(int current) { return f(current); }",
            "i/h.h": LOCATION + "inline int f(int n) { if (n == 1) { n = 2; } return HERE.size; }",
        },
        "g++ -O2 @/m.cc -Ii",
    ),
    "relative name": ({"m.c": SIZE.format("__FILE__")}, "gcc m.c"),
    "macro map": ({"m.c": SIZE.format("__FILE__")}, "clang @/m.c -fmacro-prefix-map=@=."),
    "mapped builtin": (
        {"m.c": "const char *f(void) { return __builtin_FILE(); }"},
        "gcc @/m.c -ffile-prefix-map=@/=",
    ),
    "named include": ({"m.c": '#define H "h.h"\n#include H', "h.h": "int h;"}, "gcc @/m.c"),
}


@pytest.mark.parametrize(("files", "line"), FREE.values(), ids=FREE)
def test_a_path_macro_that_shows_no_folder_ties_nothing(kc, launch, files, line):
    assert outcomes(launch, make_trees(kc, files), f"{line} -c -o out") == ["built", "hit"]


@pytest.mark.parametrize("name", ["josé", "éa", "back\\slash", 'quo"te', "x" * 250])
@pytest.mark.parametrize("step", ["gcc -S", "clang -E"])
def test_a_path_that_the_output_escapes_still_ties(kc, launch, name, step):
    trees = make_trees(kc, {"m.c": ASSERTING}, [name, "b"])
    assert outcomes(launch, trees, f"{step} @/m.c -o out") == ["built", "built"]


def test_a_compressed_side_output_is_not_carried_over(kc, launch):
    trees = make_trees(kc, {"m.c": "int f(int x) { return x + 1; }"})
    line = "gcc -O2 -fsave-optimization-record -c @/m.c -o out"
    assert outcomes(launch, trees, line) == ["built", "built"]


@pytest.mark.parametrize(
    "flags",
    [
        "-Wl,-b,binary,@/blob,-b,default",
        "-Wl,-soname,@/name",
        "@/sections.ld",
    ],
)
def test_a_path_that_the_linker_takes_as_text_ties(kc, launch, flags):
    script = "SECTIONS { .mine : { *alice*(.data) } } INSERT AFTER .data;"
    trees = make_trees(kc, {"m.c": "int m = 1;", "blob": "x", "sections.ld": script})
    for tree in trees:
        kc.run("gcc", "-c", "-fPIC", "m.c", cwd=tree)
    flags = flags.replace("@/sections", "-T@/sections")
    results = outcomes(launch, trees, f"gcc -shared @/m.o {flags} -o out")
    assert results == ["built", "built"]


def test_a_joined_path_with_a_comma_is_one_path(kc, launch):
    kc.write("m.c", "#include <v.h>")
    for name, value in (("a", 1), ("b", 2)):
        kc.write(f"{name},x/v.h", f"int v = {value};")
        (kc.dir / name).mkdir()
        compare(launch, kc.dir, f"gcc -c m.c -I@/{name},x -o out")


READING_THE_FIRST = {
    "stringified": STRINGIFY + "#define WHO alice\n#include PATH({parent}/WHO/i/v.h)",
    "untidy": '#include "{parent}//alice/./i/v.h"',
    "joined lines": '#include "{parent}/ali\\\nce/i/v.h"',
    "incbin": 'asm(".incbin \\"{parent}/" "alice/i/v.h\\"");',
    "split directive": 'asm(".Inc" "\\142in \\"{parent}/" "alice/i/v.h\\"");',
    "out and back": "#include <back.h>",
}


@pytest.mark.parametrize("source", READING_THE_FIRST.values(), ids=READING_THE_FIRST)
def test_a_source_that_spells_the_first_folder_in_disguise_keeps_reading_it(launch, kc, source):
    parent = kc.dir
    if "PATH" in source:  # only these bytes make tokens that are stringified unchanged
        assert all(byte.isalnum() or byte in "/-_." for byte in str(parent))
    files = {
        "m.c": source.replace("{parent}", str(parent)),
        "i/v.h": "int v = 1;",
        "i/back.h": '#include "../../alice/i/v.h"',
    }
    one, two = make_trees(kc, files)
    line = "gcc -c m.c -isystem @/i -o out"
    assert compare(launch, one, line) == "built"
    kc.write(one / "i/v.h", "int v = 2;")
    assert compare(launch, two, line) == "built"


@pytest.mark.parametrize("kind", ["thin archive", "runpath"])
def test_a_path_in_a_binary_input_keeps_leading_to_the_first_folder(kc, launch, kind):
    one, two = make_trees(kc, {"m.c": "int x(void); int main(void) { return x(); }"})

    def make_member(body):
        kc.write(one / "x.c", body)
        if kind == "thin archive":
            kc.run("gcc", "-c", "x.c", cwd=one)
        else:
            kc.run("gcc", "-shared", "-fPIC", "x.c", "-o", "liby.so", cwd=one)

    if kind == "thin archive":
        make_member("int x(void) { return 1; }")
        kc.run("ar", "rcT", "libx.a", one / "x.o", cwd=one)
    else:
        make_member("int y(void) { return 1; }")
        source = kc.write("x.c", "int y(void); int x(void) { return y(); }")
        flags = (f"-L{one}", "-ly", f"-Wl,-rpath,{one}")
        kc.run("gcc", "-shared", "-fPIC", source, *flags, "-o", one / "libx.so")
    shutil.copytree(one, two, dirs_exist_ok=True)
    line = "gcc m.c -L@ -lx -o out"
    assert compare(launch, one, line) == "built"
    make_member("int x(void) { return 2; }")
    if kind == "thin archive":
        assert compare(launch, two, line) == "built"
    else:
        done = launch("gcc", "m.c", f"-L{two}", "-lx", "-o", "out", cwd=two, status=1)
        assert "undefined reference to `y'" in done.stderr


def test_a_macro_in_a_precompiled_header_shows_each_folder(kc, launch):
    trees = make_trees(kc, {"m.c": "#include <h.h>\n" + SIZE.format("HERE")})
    kc.write("shared/h.h", "#define HERE __FILE__\n")
    kc.run("gcc", "shared/h.h")
    (kc.dir / "shared/h.h").unlink()
    assert outcomes(launch, trees, f"gcc -c @/m.c -I{kc.dir}/shared -o out") == ["built"] * 2


@pytest.mark.parametrize("order", [("checkout", "a"), ("a", "checkout")])
@pytest.mark.parametrize(
    ("header", "flags", "outputs"),
    [
        ("const char *f = __FILE__;", "-ffile-prefix-map=@=.", ["out"]),
        ("int h;", "-MD -MF m.d", ["out", "m.d"]),
    ],
    ids=["macro", "depfile"],
)
def test_a_system_header_is_spelled_as_gcc_would_behind_a_link(
    kc, launch, order, header, flags, outputs
):
    make_trees(kc, {"m.c": "#include <h.h>", "sys/h.h": header}, ["a"])
    (kc.dir / "checkout").symlink_to("a")
    line = f"gcc -S @/m.c -isystem @/sys {flags} -o out"
    trees = [kc.dir / name for name in order * 2]
    assert outcomes(launch, trees, line, outputs=outputs) == ["built", "built", "hit", "hit"]


@pytest.mark.parametrize("option", ["-MT", "-MQ"])
def test_a_target_is_quoted_as_the_compiler_quotes_it(kc, launch, option):
    trees = make_trees(kc, {"m.c": "int v;"}, ["first", "s p", "a$b", "second"])
    line = f"gcc -c @/m.c -MMD {option} @/m.o -MF m.d -o out"
    assert outcomes(launch, trees, line, outputs=["m.d"])[-1] == "hit"


@pytest.mark.parametrize("relocate", ["on", "off"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_an_include_folder_that_becomes_the_same_as_another_is_dropped(
    kc, launch, compiler, relocate
):
    for name, value in (("old", 1), ("copy", 1), ("other", 2)):
        kc.write(f"{name}/v.h", f"int v = {value};")
    kc.write("m.c", "#include <v.h>")
    line = f"{compiler} -c m.c -I@/link -I@/other -isystem @/old -o out"
    results = []
    for target in ("copy", "old", "copy", "old"):
        (kc.dir / "link").unlink(missing_ok=True)
        (kc.dir / "link").symlink_to(target)
        results.append(compare(launch, kc.dir, line, env={"KERNCACHE_RELOCATE": relocate}))
    assert results == ["built", "built", "hit", "hit"]


@pytest.mark.parametrize(
    ("compiler", "directive", "header"),
    [
        ("gcc", "include", "#pragma once\n"),
        ("gcc", "import", ""),
        ("clang", "include", '_Pragma("once")\n'),
    ],
)
def test_equal_headers_count_as_one_only_while_the_compiler_takes_them_so(
    kc, launch, compiler, directive, header
):
    first, second = (kc.write(f"{name}/h.h", header + "+ 1\n") for name in "ab")
    kc.write("m.c", f'int v = 0\n#{directive} "a/h.h"\n#{directive} "b/h.h"\n;')
    line = f"{compiler} -w -c m.c -o out"
    os.utime(first, (1, 1))
    assert compare(launch, kc.dir, line) == "built"
    os.utime(first, (2, 2))
    assert compare(launch, kc.dir, line) == "hit"
    os.utime(second, (2, 2))
    assert compare(launch, kc.dir, line) == "built"
    second.unlink()
    second.hardlink_to(first)
    assert compare(launch, kc.dir, line) == "built"


def test_a_pragma_that_compares_times_is_not_stored(kc, launch):
    kc.write("m.c", '#pragma GCC dependency "m.c"\n')
    assert compare(launch, kc.dir, "gcc -c m.c -o out") not in ("built", "hit")


@needs_nvcc
@pytest.mark.parametrize(
    ("source", "flags"),
    [
        ("namespace { __global__ void k() {} } void run() { k<<<1, 1>>>(); }", "-ptx"),
        ("static __global__ void k() {} void run() { k<<<1, 1>>>(); }", "-rdc=true -cubin"),
        pytest.param("static __device__ int v;" + KERNEL, "-dc", marks=pytest.mark.slow),
    ],
)
def test_a_name_that_nvcc_derives_from_the_path_is_each_folders_own(kc, launch, source, flags):
    trees = make_trees(kc, {"k.cu": source})
    results = [
        launch("nvcc", *flags.split(), "k.cu", "-o", "out", cwd=tree).outcome for tree in trees
    ]
    assert results == ["built", "built"]


@needs_nvcc
@pytest.mark.slow
def test_a_kernel_with_cub_and_thrust_hits_in_another_folder(kc, launch):
    source = "#include <cub/cub.cuh>\n#include <thrust/reduce.h>\n#include <cuda_fp16.h>\n" + KERNEL
    trees = make_trees(kc, {"k.cu": source})
    line = ("nvcc", "-O3", "--use_fast_math", "-Xcompiler=-fPIC,-O2", "-c")
    results = [launch(*line, tree / "k.cu", cwd=tree, timeout=600).outcome for tree in trees]
    assert results == ["built", "hit"]
