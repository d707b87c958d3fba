"""In another folder, a release's entry hits unless it may hold the first folder's result."""

import os

import pytest
from releases import CURRENT

SIZE = "int size = sizeof HERE;\n"
ONCE = "#pragma once\n+ 1\n"
CASES = {
    "ordinary": (
        {"m.c": '#include <assert.h>\n#include "h.h"\nint m;', "h.h": "#define HERE __FILE__"},
        "gcc -O2 -Wall -fPIC -MD -c @/m.c -isystem @",
        True,
    ),
    "mapped": ({"m.c": "char f[] = __FILE__;"}, "gcc -c @/m.c -ffile-prefix-map=@=.", True),
    "header macro": (
        {"m.c": '#include "h.h"\n' + SIZE, "h.h": "#define HERE __FILE__"},
        "gcc -c @/m.c",
        False,
    ),
    "unrelated map": (
        {"m.c": "int size = sizeof __FILE__;"},
        "gcc -c @/m.c -fdebug-prefix-map=/opt=/x",
        False,
    ),
    "escaped": ({"m.c": "int m;"}, "clang -E @/m.c", False),
    "unknown option": (
        {"m.c": "void f(void) {}"},
        "gcc -c @/m.c -finstrument-functions -finstrument-functions-exclude-file-list=jos",
        False,
    ),
    "twins": (
        {"m.c": 'int v = 0\n#include "a.h"\n#include "b.h"\n;', "a.h": ONCE, "b.h": ONCE},
        "gcc -c @/m.c",
        False,
    ),
}


def test_its_entries_in_another_folder(world, release):
    def compile_in(tree, line, *launcher):
        words = [word.replace("@", str(tree)) for word in line.split()]
        done = world.run(*launcher, *words, "-o", "out", cwd=tree, env={"KERNCACHE_VERBOSE": 1})
        return done.stderr.endswith(": hit\n"), (tree / "out").read_bytes()

    for name, (files, _, _) in CASES.items():
        for number, (path, text) in enumerate(files.items()):
            os.utime(world.write(f"{name}/josé/{path}", f"{text}\n/* {name} */"), (1, 1))
            os.utime(world.write(f"{name}/roberta/{path}", f"{text}\n/* {name} */"), (1, number))

    release.serve(world)
    release.use(world)
    for name, (_, line, _) in CASES.items():
        compile_in(world.dir / name / "josé", line, world.kerncache)
    world.stop()

    CURRENT.serve(world)
    CURRENT.use(world)
    for name, (_, line, hits) in CASES.items():
        tree = world.dir / name / "roberta"
        _, plain = compile_in(tree, line)
        assert compile_in(tree, line, world.kerncache) == (hits, plain), name


@pytest.mark.parametrize("order", [("checkout", "a"), ("a", "checkout")])
def test_its_entry_with_a_system_header_behind_a_link(world, release, order):
    world.write("a/m.c", "#include <h.h>")
    world.write("a/sys/h.h", "const char *f = __FILE__;")
    (world.dir / "checkout").symlink_to("a")
    for version, name in zip((release, CURRENT), order, strict=True):
        version.serve(world)
        version.use(world)
        tree = world.dir / name
        line = ("gcc", "-S", tree / "m.c", "-isystem", tree / "sys", f"-ffile-prefix-map={tree}=.")
        assert world.cli(*line, "-o-").stdout == world.run(*line, "-o-").stdout
        world.stop()
