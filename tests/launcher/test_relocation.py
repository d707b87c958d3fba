"""The same sources hit in another folder, and only where the result would be the same there."""

import shutil
import sys

import pytest
from harness import BUILD, ROOT, returning, value_of
from launching import KERNEL, needs_nvcc

SOURCE = returning("A + B", '#include "a.h"\n#include <b.h>')
PROJECT = {"src/m.c": SOURCE, "src/a.h": "#define A 1\n", "include/b.h": "#define B 10\n"}
LENGTH = "int value(void) { const char *volatile f = NAME; return __builtin_strlen(f); }\n"
PACKAGE = {"PYTHONPATH": ROOT / "client/python", "KERNCACHE_BUILD": BUILD}
CALL = """import sys, kerncache
print(kerncache.compile_so_from_file(sys.argv[1], "m", [], sys.argv[2:3], [], sys.argv[3:]))"""


def make_trees(world, files, names=("one", "a longer two")):
    for name in names:
        for path, text in files.items():
            world.write(f"{name}/{path}", text)
        (world.dir / name / "out").mkdir()
    return [world.dir / name for name in names]


def through_launcher(launch, tree, *flags, env=None):
    out = tree / "out" / "m.so"
    line = ["-shared", "-fPIC", "-O2", tree / "src/m.c", f"-I{tree}/include", *flags, "-o", out]
    return launch("gcc", *line, cwd=tree / "out", env=env).outcome, value_of(out)


def through_build(launch, tree, *flags, env=None):
    arguments = [tree / "src/m.c", "--", f"-I{tree}/include", *flags]
    module = launch.world.build(*arguments, cwd=tree / "out", env=env)
    return module.outcome, module.value


def through_library(launch, tree, *flags, env=None):
    line = (sys.executable, "-c", CALL, tree / "src/m.c", tree / "include", *flags)
    done = launch.watch(*line, cwd=tree / "out", env=PACKAGE | (env or {}))
    return done.outcome, value_of(done.stdout.strip())


# The library makes its request as `build` does, so one test of it is enough for the fast group.
@pytest.fixture(
    params=[through_launcher, through_build, pytest.param(through_library, marks=pytest.mark.slow)]
)
def make(request, launch):
    return lambda *arguments, **options: request.param(launch, *arguments, **options)


def test_the_library_hits_in_another_checkout_and_checks_it(kc, launch):
    trees = make_trees(kc, PROJECT, ["one", "two", "edited"])
    kc.write("edited/include/b.h", "#define B 20\n")
    results = [through_library(launch, tree) for tree in trees]
    assert results == [("built", 11), ("hit", 11), ("built", 21)]


def test_another_checkout_hits_even_when_the_first_is_gone(kc, make):
    one, two = make_trees(kc, PROJECT)
    assert make(one) == ("built", 11)
    shutil.rmtree(one)
    assert make(two) == ("hit", 11)


@pytest.mark.parametrize(
    ("path", "text", "value"),
    [
        ("src/a.h", "#define A 2\n", 12),
        ("include/b.h", "#define B 20\n", 21),
        ("first/b.h", "#define B 30\n", 31),
    ],
)
def test_each_checkout_is_checked_against_its_own_files(kc, launch, make, path, text, value):
    one, two = make_trees(kc, PROJECT)
    kc.write(two / path, text)
    if path.startswith("first"):
        for tree in (one, two):
            kc.write(tree / "later/b.h", PROJECT["include/b.h"])
            (tree / "include/b.h").unlink()

    def flags(tree):
        return f"-I{tree}/first", f"-I{tree}/later"

    assert make(one, *flags(one)) == ("built", 11)
    assert make(two, *flags(two)) == ("built", value)
    assert make(one, *flags(one)) == ("hit", 11)


@pytest.mark.parametrize("include", ["../extra/c.h", "../../one/extra/c.h", "{one}/extra/c.h"])
def test_a_header_outside_the_named_folders_is_the_one_that_the_compiler_would_read(
    kc, make, include
):
    source = returning("C", f'#include "{include.format(one=kc.dir / "one")}"')
    one, two = make_trees(kc, {"src/m.c": source, "extra/c.h": "#define C 1\n"})
    assert make(one) == ("built", 1)
    own = include.startswith("../extra")
    kc.write((two if own else one) / "extra/c.h", "#define C 2\n")
    assert make(two) == ("built", 2)


def test_a_source_that_names_the_first_checkout_keeps_reading_that(kc, make):
    source = returning("B", f'#include "{kc.dir}/one/include/b.h"')
    one, two = make_trees(kc, PROJECT | {"src/m.c": source})
    assert make(one) == ("built", 10)
    kc.write(one / "include/b.h", "#define B 20\n")
    assert make(two) == ("built", 20)


def test_a_link_into_another_folder_is_followed_from_each_checkout(kc, make):
    one, two = make_trees(kc, {"src/m.c": SOURCE, "src/a.h": "#define A 1\n"})
    for tree, value in ((one, 10), (two, 20)):
        kc.write(tree / "real/b.h", f"#define B {value}\n")
        (tree / "include").symlink_to("real")
    assert make(one) == ("built", 11)
    assert make(two) == ("built", 21)


@pytest.mark.parametrize(
    "files",
    [
        {"src/m.c": "#define NAME __FILE__\n" + LENGTH},
        {"src/m.c": returning("sizeof __FILE__ - 1")},
        {"src/m.c": '#include "h.h"\n' + LENGTH, "src/h.h": "#define NAME __FILE__\n"},
    ],
    ids=["string", "folded", "macro"],
)
def test_an_output_that_depends_on_its_path_stays_tied_unless_forced(kc, make, files):
    one, two = make_trees(kc, files)
    lengths = [len(str(tree / "src/m.c")) for tree in (one, two)]
    assert [make(one), make(two)] == [("built", length) for length in lengths]
    assert make(one) == ("hit", lengths[0])
    force = {"KERNCACHE_RELOCATE": "force"}
    assert make(one, env=force) == ("built", lengths[0])
    assert make(two, env=force) == ("hit", lengths[0])


def test_a_prefix_map_frees_the_output_only_for_the_same_layout(kc, make):
    files = {"src/m.c": "#define NAME __FILE__\n" + LENGTH}
    one, two, deep = make_trees(kc, files, ["one", "other", "up/deep"])
    assert make(one, f"-ffile-prefix-map={one}=.") == ("built", len("./src/m.c"))
    assert make(two, f"-ffile-prefix-map={two}=.") == ("hit", len("./src/m.c"))
    assert make(deep, f"-ffile-prefix-map={deep.parent}=.") == ("built", len("./deep/src/m.c"))


@pytest.mark.parametrize("flag", ["-g", "-flto", "-Wl,-rpath,{tree}/include", "-DP={tree}/x"])
def test_a_flag_that_records_paths_ties_the_entry(kc, make, flag):
    one, two = make_trees(kc, PROJECT)
    outcomes = [make(tree, flag.format(tree=tree))[0] for tree in (one, two, one)]
    assert outcomes == ["built", "built", "hit"]


def test_relocation_can_be_switched_off(kc, make):
    one, two = make_trees(kc, PROJECT)
    outcomes = [make(tree, env={"KERNCACHE_RELOCATE": "off"})[0] for tree in (one, two, one)]
    assert outcomes == ["built", "built", "hit"]


def test_a_wrong_setting_is_named(kc):
    kc.write("a.c", "")
    done = kc.cli("gcc", "-c", "a.c", env={"KERNCACHE_RELOCATE": "maybe"}, status=2)
    assert "KERNCACHE_RELOCATE is 'maybe'" in done.stderr


def test_a_search_path_in_the_environment_moves(kc, make):
    files = {"src/m.c": returning("C", "#include <c.h>"), "env/c.h": "#define C 1\n"}
    one, two, three = make_trees(kc, files, ["one", "two", "three"])
    kc.write(three / "env/c.h", "#define C 3\n")
    results = [make(tree, env={"CPATH": tree / "env"}) for tree in (one, two, three)]
    assert results == [("built", 1), ("hit", 1), ("built", 3)]


def test_a_warning_names_the_callers_own_file(kc, launch):
    for tree in make_trees(kc, {"src/m.c": "#warning here\n"}):
        done = launch("gcc", "-c", tree / "src/m.c", cwd=tree)
        assert done.stderr.startswith(f"{tree}/src/m.c:1")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_depfile_follows_the_move(kc, launch, compiler):
    def line(tree):
        rsp = kc.write(tree / "flags.rsp", f'-I"{tree}/include"')
        return compiler, "-c", tree / "src/m.c", f"@{rsp}", "-MD", "-MP", "-o", tree / "out/m.o"

    def words(tree):
        return (tree / "out/m.d").read_text().replace("\\\n", "").split()

    one, two = make_trees(kc, PROJECT, ["one", "two $ and more"])
    kc.run(*line(two))
    plain = words(two)
    assert [launch(*line(tree)).outcome for tree in (one, two)] == ["built", "hit"]
    assert words(two) == plain


def test_an_unquoted_target_in_a_depfile_is_not_carried_over(kc, launch):
    for tree in make_trees(kc, PROJECT, ["one two", "three four"]):
        flags = ["-MMD", "-MF", "m.d", "-MT", tree / "out/m.o", f"-I{tree}/include"]
        launch("gcc", "-c", tree / "src/m.c", *flags, cwd=tree)
        assert (tree / "m.d").read_text().startswith(f"{tree}/out/m.o:")


def test_debug_information_spells_the_folder_as_the_shell_does(kc, launch):
    kc.write("real/a.c", "int a;\n")
    (link := kc.dir / "link").symlink_to("real")
    for pwd in (link, kc.dir / "real"):
        launch("gcc", "-g", "-c", "a.c", cwd=link, env={"PWD": pwd})
        assert f"{pwd}\0".encode() in (link / "a.o").read_bytes()


def test_a_library_is_taken_from_each_checkout(kc, launch):
    trees = make_trees(kc, {"src/m.c": returning("x()", "int x(void);")}, ["a", "b", "c"])
    results = []
    for tree, value in zip(trees, (1, 1, 3), strict=True):
        kc.write(tree / "lib/x.c", f"int x(void) {{ return {value}; }}")
        kc.run("sh", "-c", "gcc -c -fPIC x.c && ar rcD libx.a x.o", cwd=tree / "lib")
        results.append(through_launcher(launch, tree, f"-L{tree}/lib", "-lx"))
    assert results == [("built", 1), ("hit", 1), ("built", 3)]


@needs_nvcc
@pytest.mark.parametrize(
    ("body", "outcome"),
    [(KERNEL, "hit"), ("#include <cassert>\n__global__ void k(int n) { assert(n); }", "built")],
    ids=["plain", "assert"],
)
def test_a_kernel_in_a_new_temporary_folder_hits_unless_its_code_names_it(
    kc, launch, body, outcome
):
    def compile_in(tree):
        return launch("nvcc", tree / "k.cu", "-fatbin", "-arch=sm_90", "-o", tree / "k.fatbin")

    one, two = make_trees(kc, {"k.cu": body}, ["one", "two"])
    assert [compile_in(one).outcome, compile_in(two).outcome] == ["built", outcome]
    assert (two / "k.fatbin").stat().st_size


@pytest.mark.parametrize(
    "compiler", ["gcc", "clang", pytest.param("nvcc", marks=[needs_nvcc, pytest.mark.slow])]
)
def test_default_outputs_go_to_the_working_folder_wherever_the_source_is(kc, launch, compiler):
    one, two = make_trees(kc, {"m.c": "int m;\n"}, ["one", "two"])
    for tree, cwd, outcome in ((one, one, "built"), (two, two / "out", "hit")):
        assert launch(compiler, "-c", "-MD", tree / "m.c", cwd=cwd).outcome == outcome
    assert sorted(path.name for path in (two / "out").iterdir()) == ["m.d", "m.o"]
    assert f" {two}/m.c" in (two / "out/m.d").read_text()


def test_a_toolchain_in_another_environment_or_behind_a_link_is_checked_there(kc, launch):
    kc.write("m.c", returning("T", "#include <t.h>"))
    for name, value in (("venv", 1), ("same", 1), ("differs", 2)):
        kc.script(f"{name}/bin/env-gcc", 'exec gcc -isystem "${0%/bin/*}/include" "$@"')
        kc.write(f"{name}/include/t.h", f"#define T {value}\n")
    (kc.dir / "link").symlink_to("venv")
    results = []
    for name in ("venv", "same", "link", "differs"):
        done = launch(kc.dir / name / "bin/env-gcc", "-shared", "m.c", "-o", "m.so")
        results.append((done.outcome, value_of(kc.dir / "m.so")))
    assert results == [("built", 1), ("hit", 1), ("hit", 1), ("built", 2)]


@pytest.mark.parametrize("option", ["-I", "-isystem"])
@pytest.mark.parametrize("way", ["include", "link"])
@pytest.mark.parametrize(("named", "header"), [("other", "other/c.h"), ("", "c.h")])
def test_a_way_up_into_another_named_folder_starts_from_the_callers_own(
    kc, launch, option, way, named, header
):
    files = {"src/m.c": "#include <b.h>\nint c = C;", f"lib/{header}": "#define C 1\n"}
    one, two = make_trees(kc, files, ["one", "two"])
    kc.write(two / "lib" / header, "#define C 2\n")
    for tree, value in ((one, 1), (two, 2)):
        start = kc.write(tree / "lib/sys/b.h", f'#include "../{header}"\n')
        if way == "link":
            start.unlink()
            start.symlink_to(f"../{header}")
        flags = (option, start.parent, f"-I{one / 'lib' / named}")
        assert f".long\t{value}" in launch("gcc", "-S", *flags, tree / "src/m.c", "-o-").stdout
