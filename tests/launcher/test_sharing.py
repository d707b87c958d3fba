"""Commands that differ in a path share an entry, where the plain compiler's output is the same."""

import os
from pathlib import Path

import pytest
from harness import cuda_toolkit, returning
from launching import KERNEL, needs_nvcc

SOURCES = {
    "src/m.c": "#include <assert.h>\n#include <h.h>\nint m(int x) { assert(x); return h(x); }\n",
    "include/h.h": "static inline int h(int x) { return x + 1; }\n",
}


def make_trees(world, files, *names):
    for name in names:
        for path, text in files.items():
            world.write(f"{name}/{path}", text)
    return [world.dir / name for name in names]


def like_plain(launch, line, tree, output="m.o", **env):
    """Compares a plain run with the launcher's, and returns the outcome. @ is the tree."""
    words = [word.replace("@", str(tree)) for word in line.split()]
    options = {"cwd": tree, "env": {"PWD": tree} | env}
    results = []
    for run in (launch.world.run, launch):
        done = run(*words, "-o", output, **options)
        results.append(((tree / output).read_bytes(), done.stderr))
        (tree / output).unlink()
    assert results[0] == results[1], line
    return done.outcome


# Debug information


@pytest.mark.parametrize(
    "line",
    [
        "gcc -g -O2 -ffile-prefix-map=@=. -c src/m.c -Iinclude",
        "gcc -g3 -ffile-prefix-map=@=/src -c @/src/m.c -isystem @/include -MD",
        "gcc -gdwarf-4 -DNDEBUG -fdebug-prefix-map=@=. -shared @/src/m.c -I@/include",
        "clang -g -ffile-prefix-map=@=/src -c @/src/m.c -I@/include",
    ],
)
def test_debug_information_behind_a_prefix_map_hits_in_another_checkout(kc, launch, line):
    one, two, edited = make_trees(kc, SOURCES, "one", "a/longer-two", "edited")
    kc.write(edited / "include/h.h", "\n" + SOURCES["include/h.h"])
    outcomes = [like_plain(launch, line, tree) for tree in (one, two, edited)]
    assert outcomes == ["built", "hit", "built"]


@pytest.mark.parametrize(
    "line",
    [
        "gcc -g -fdebug-prefix-map=@=. -c @/src/m.c -I@/include",  # assert() has __FILE__
        "gcc -g -fmacro-prefix-map=@=. -c src/m.c -Iinclude",
        "gcc -g -ffile-prefix-map=@/src=. -c src/m.c -Iinclude",
        "gcc -g -ffile-prefix-map=@=@ -c src/m.c -Iinclude",
        "gcc -g -ffile-prefix-map={top}=. -c src/m.c -Iinclude",
        "gcc -g -gsplit-dwarf -ffile-prefix-map=@=. -c src/m.c -Iinclude",
        "gcc -g -ffile-prefix-map=@=. -c src/m.c -Iinclude -include {top}/one/include/lines.h",
        "gcc -g -ffile-prefix-map=@=. -c named.c",
        "gcc -g -ffile-prefix-map=@=. -c generated.c",
        "gcc -g -ffile-prefix-map=@=. -c a.S",
        "clang -g -ffile-prefix-map=@={top}/x -c src/m.c -I@-headers",
    ],
)
def test_debug_information_that_differs_is_not_shared(kc, launch, line):
    files = SOURCES | {
        "include/lines.h": "int lines;\n",
        "named.c": f'#include "{kc.dir}/one/include/lines.h"\n',
        "generated.c": f'#line 1 "{kc.dir}/one/m.y"\nint y;\n',
        "a.S": "nop\n",
    }
    trees = make_trees(kc, files, "two", "one")
    for tree in trees:
        kc.write(f"{tree}-headers/h.h", SOURCES["include/h.h"])
    assert [like_plain(launch, line.format(top=kc.dir), tree) for tree in trees] == ["built"] * 2


def test_a_header_whose_unmapped_path_clang_splits_is_not_shared(kc, launch):
    """clang takes off what a path has in common with the mapped working folder."""
    for tree in make_trees(kc, SOURCES, "one", "two"):
        header = kc.write(f"headers-of-{tree.name}/h.h", SOURCES["include/h.h"])
        line = f"clang -g -ffile-prefix-map=@={kc.dir}/x/y -c src/m.c -I{header.parent}"
        assert like_plain(launch, line, tree) == "built"


def test_a_map_must_cover_the_folder_as_the_shell_spells_it(kc, launch):
    trees = make_trees(kc, SOURCES, "one", "two")
    links = [kc.dir / "link-1", kc.dir / "link-2"]
    for link, tree in zip(links, trees, strict=True):
        link.symlink_to(tree.name)
    line = "gcc -g -ffile-prefix-map=@=. -c src/m.c -Iinclude"
    assert [like_plain(launch, line, link) for link in links] == ["built", "hit"]
    assert like_plain(launch, line, trees[0]) == "built"
    assert like_plain(launch, line, trees[1], PWD=links[1]) == "built"


@needs_nvcc
def test_nvcc_hands_a_map_to_its_host_compiler(kc, launch):
    def outcomes(*options):
        for tree in trees:
            map_option = f"-Xcompiler=-fPIC,-ffile-prefix-map={tree}=."
            yield launch("nvcc", *options, map_option, "k.cu", cwd=tree).outcome

    trees = make_trees(kc, {"k.cu": KERNEL}, "one", "two")
    assert list(outcomes("-g", "-c")) == ["built", "hit"]
    assert bytes(trees[0]) not in (trees[1] / "k.o").read_bytes()
    assert list(outcomes("-g", "-lineinfo", "-ptx")) == ["built", "built"]


# The output's name


@pytest.mark.parametrize(
    "line", ["gcc -c -g", "gcc -S", "clang -c", "gcc -shared", "gcc -shared -fuse-ld=lld"]
)
def test_another_name_for_the_output_hits(kc, launch, line):
    (tree,) = make_trees(kc, {"m.c": returning(1)}, "one")
    names = ["first.x", "m.o", "m.so", "1234-abcd"]
    outcomes = [like_plain(launch, f"{line} m.c", tree, name) for name in names]
    assert outcomes == ["built", "hit", "hit", "hit"]
    assert os.listdir(tree) == ["m.c"]


@pytest.mark.parametrize(
    "line",
    [
        "gcc -c -MD",
        "gcc -c -fstack-usage",
        "gcc -c -g -gsplit-dwarf",
        "gcc -c --coverage -frandom-seed=1",
        "gcc -shared -Wl,--version-script=versions",
        "gcc -shared -fuse-ld=lld -Wl,--version-script=versions",
        "./wrapper-gcc -c",
    ],
)
def test_an_output_that_depends_on_its_name_is_not_shared(kc, launch, line):
    (tree,) = make_trees(kc, {"m.c": returning(1), "versions": "V1 { global: *; };"}, "one")
    kc.script("one/wrapper-gcc", 'all="$*"; exec gcc -Dvalue="value${#all}" "$@"')
    names = ["libfirst.so", "m.so", "m.o", "libother-one.so", "libfirst.so"]
    outcomes = [like_plain(launch, f"{line} m.c", tree, name) for name in names]
    assert outcomes == ["built"] * 4 + ["hit"]


def test_a_hit_does_not_write_over_an_input(kc, launch):
    kc.write("m.c", returning(1))
    assert launch("gcc", "-c", "m.c", "-o", "x.o").outcome == "built"
    assert "same as output" in launch("gcc", "-c", "m.c", "-o", "m.c", status=1).stderr
    assert (kc.dir / "m.c").read_text() == returning(1)


def test_a_receipt_has_the_callers_name_for_the_output(kc, launch):
    kc.write("m.c", returning(1))
    receipts = kc.dir / ".kerncache-receipts"
    receipts.mkdir()
    for name, outcome in [("first.o", "built"), ("second.o", "hit")]:
        assert launch("gcc", "-c", "m.c", "-o", name).outcome == outcome
        (receipt,) = receipts.iterdir()
        assert f"output\0{name}\0".encode() in receipt.read_bytes()
        receipt.unlink()


# A toolkit


@needs_nvcc
def test_a_toolkit_hits_through_its_link_and_its_real_path(kc, launch):
    link = Path("/usr/local/cuda")
    if not link.is_symlink() or link.resolve() != cuda_toolkit():
        link = kc.dir / "cuda"
        link.symlink_to(cuda_toolkit())
    (tree,) = make_trees(kc, {"k.cu": KERNEL}, "one")

    def outcome(toolkit, name, *options):
        line = f"{toolkit}/bin/nvcc -cubin k.cu -isystem {toolkit}/include {' '.join(options)}"
        return like_plain(launch, line, tree, name, CUDA_HOME=toolkit)

    assert [outcome(link, "1111-a"), outcome(link.resolve(), "2222-b")] == ["built", "hit"]
    for toolkit in (link, link.resolve()):
        line = (toolkit / "bin/nvcc", "-M", "k.cu", "-MF", "k.d")
        kc.run(*line, cwd=tree)
        plain = (tree / "k.d").read_text()
        launch(*line, cwd=tree)
        assert (tree / "k.d").read_text() == plain


# A JIT's module

CHECKS = (
    "#define CHECK(x) if (!(x)) fail(__func__, (long)__FILE__)\nvoid fail(const char *, long);\n"
)


def inline_module(launch, home, source, *options, **env):
    """Compiles as load_inline() does, with a virtual environment in the home folder."""
    world = launch.world
    world.write(f"{home}/venv/torch/include/checks.h", CHECKS)
    world.write(f"{home}/build/build.ninja", "")
    main = world.write(f"{home}/build/main.cpp", f"#include <checks.h>\n{source}\n")
    include = world.dir / home / "venv/torch/include"
    words = [option.replace("@", str(world.dir / home)) for option in options or ["-c"]]
    line = ("-DTORCH_EXTENSION_NAME=m", "-isystem", include, "-fPIC", "-g", *words, main)
    return launch("c++", *line, "-o", "main.o", cwd=main.parent, env=env).outcome


@pytest.mark.parametrize(
    ("source", "outcome"),
    [
        ("void f(int x) { CHECK(x); }\n#warning look", "hit"),
        ('extern "C" int printf(const char *, ...); int a = printf("%s", __FILE__);', "hit"),
        ("void g(const char *, int); void f() { g(__FILE__, __LINE__); }", "hit"),
        ("const char *where() { return __FILE__; }", "built"),
        ("int size = sizeof(__FILE__) + __LINE__;", "built"),
        ("#define HERE __FILE__\nint f() { return HERE[30] + __LINE__; }", "built"),
    ],
)
def test_a_generated_module_hits_in_another_home_if_only_messages_differ(launch, source, outcome):
    assert [inline_module(launch, home, source) for home in ("one", "other")] == ["built", outcome]


def test_a_generated_module_with_a_version_script_keeps_its_own_path(kc, launch):
    script = kc.write("exports", "V1 { global: *; };")
    options = ("-shared", "-fuse-ld=lld", f"-Wl,--version-script={script}")
    outcomes = [inline_module(launch, home, "int a;", *options) for home in ("one", "other")]
    assert outcomes == ["built", "built"]


def test_a_link_that_lld_refuses_for_its_folder_fails(kc, launch):
    def link(folder, status):
        source = kc.write(f"{folder}/m.c", "int a;")
        launch(
            "gcc", "-shared", "-fuse-ld=lld", source, "-o", source.with_suffix(""), status=status
        )

    link("one", 0)
    kc.run("gcc", "-shared", "-fuse-ld=lld", "one/m.c", "-o", kc.write("5%/m", ""), status=1)
    link("50%", 1)


def test_a_generated_module_keeps_its_own_search_path(launch):
    options = ("-shared", "-Wl,-rpath,@/venv")
    outcomes = [inline_module(launch, home, "", *options) for home in ("one", "other", "one")]
    assert outcomes == ["built", "built", "hit"]


@pytest.mark.parametrize("setting", ["exact", "off"])
def test_the_setting_forbids_another_homes_messages(kc, launch, setting):
    for home in ("one", "other"):
        source = "void f(int x) { CHECK(x); }"
        assert inline_module(launch, home, source, KERNCACHE_RELOCATE=setting) == "built"
        assert f"/{home}/build/main.cpp".encode() in (kc.dir / home / "build/main.o").read_bytes()


def test_inductors_files_hit_under_other_hashes(kc, launch):
    def build(home, letter, number=1):
        kc.write(f"{home}/torch/include/prefix.h", f"{CHECKS}#define N {number}\n")
        header = kc.write(f"{home}/precompiled_headers/c{letter * 51}.h", "#include <prefix.h>\n")
        stem = f"{home}/{letter}7/c{letter}{'7' * 50}.main"
        source = kc.write(f"{stem}.cpp", "int f(int x) { CHECK(x); return N; }\n")
        common = ("g++", "-g1", "-fPIC", f"-I{kc.dir}/{home}/torch/include", "-Winvalid-pch")
        made = launch(*common, "-x", "c++-header", header, "-o", f"{header}.gch")
        used = launch(*common, source, "-include", header, "-shared", "-o", kc.dir / f"{stem}.so")
        assert os.path.exists(f"{header}.gch") and (kc.dir / f"{stem}.so").exists()
        assert not used.stderr
        return made.outcome, used.outcome

    assert build("one", "a") == ("built", "built")
    assert build("other", "b") == ("hit", "hit")
    assert build("third", "d", number=2) == ("built", "built")


@needs_nvcc
def test_a_kernel_of_deepgemm_hits_in_another_virtual_environment(kc, launch):
    files = {
        "site-packages/deep_gemm/include/g.cuh": "__global__ void g() { printf(__FILE__); }",
        "tmp/kernel.cu": "#include <cstdio>\n#include <g.cuh>\n",
    }
    outcomes = []
    for tree in make_trees(kc, files, "one", "two"):
        output, include = tree / f"tmp/{tree.name}-1234", tree / "site-packages/deep_gemm/include"
        line = ("nvcc", tree / "tmp/kernel.cu", "-cubin", "-o", output, f"-I{include}")
        outcomes.append(launch(*line).outcome)
        assert output.read_bytes().startswith(b"\x7fELF")
    assert outcomes == ["built", "hit"]
