"""What can go into a module, and who shares it."""

import os

import pytest
from harness import NVCC, returning, value_of


def test_the_path_alone_is_printed(kc):
    kc.write("a.c", returning(3))
    path = kc.cli("build", "a.c").stdout
    assert path.endswith("/a.so\n") and value_of(path.strip()) == 3


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_c_stays_c_beside_cxx(kc, compiler):
    kc.write("a.c", "int class = sizeof 'c';")
    kc.write(
        "b.cpp", returning("c + (__cplusplus == 201703)", 'extern int c asm("class"); extern "C"')
    )
    module = kc.build("--compiler", compiler, "a.c", "b.cpp", "--", "-lm", "-std=c99", "-Werror")
    assert (module.value, module.stderr) == (5, "")


@pytest.mark.skipif(not NVCC, reason="nvcc is not installed")
def test_cuda_from_standard_input_with_a_library_and_a_wrapper(kc):
    source = returning(6, '__global__ void k() {}\nextern "C"')
    wrapper = kc.script("cuda wrapper", 'exec nvcc "$@"')
    arguments = ["--compiler", wrapper, "--language", "cuda", "-", "--", "-l:libm.so.6"]
    modules = [kc.build(*arguments, input=source, cwd=cwd) for cwd in (kc.dir, kc.home)]
    assert [(m.outcome, m.value) for m in modules] == [("built", 6), ("hit", 6)]


def test_a_sent_source_is_shared_between_folders_homes_and_paths(kc):
    source = returning("sizeof __FILE__")
    assert kc.build("-", input=source).value == len("stdin.c") + 1
    other = {"HOME": kc.tmp, "PATH": f"{kc.dir}:{kc.env['PATH']}", "UNRELATED": 1}
    assert kc.build("-", input=source, cwd=kc.tmp, env=other).outcome == "hit"


def test_relative_flags_of_a_sent_source_mean_the_callers_folder(kc):
    for value in (1, 2):
        folder = kc.write(f"{value}/include/v.h", f"#define V {value}\n").parents[1]
        source = returning("V", "#include <v.h>")
        assert kc.build("-", "--", "-I", "include", input=source, cwd=folder).value == value


def test_a_wrappers_variable_counts_whether_or_not_it_is_listed(kc):
    kc.write("a.c", returning("V"))
    kc.script("cc", 'exec gcc -DV="${MINE:-0}" "$@"')
    for env, value in (
        ({"MINE": 3}, 3),
        *(({"MINE": v, "KERNCACHE_ENV": "X,MINE"}, v) for v in (1, 2)),
    ):
        assert kc.build("--compiler", "./cc", "a.c", env=env).value == value


def test_what_a_wrapper_only_writes_is_no_input(kc):
    kc.write("a.c", returning(1))
    kc.write("touched", "")
    kc.script("cc", 'touch touched\necho $$ > pid\necho run >> log\nexec gcc "$@"')
    assert [kc.build("--compiler", "./cc", "a.c").outcome for _ in range(2)] == ["built", "hit"]


def test_a_compiler_with_arguments_of_its_own(kc):
    kc.write("a.c", returning("V"))
    assert kc.build("a.c", env={"CC": "gcc -DV=8"}).value == 8


@pytest.mark.parametrize("name", ["with space", "$(x) ${4} 'q\"", "naïve", os.fsdecode(b"\xff")])
def test_odd_names_stay_text(kc, name):
    kc.write(f"{name}/v.h", "\ufeff#define V 2\r\n")
    source = kc.write(f"{name}/{name}.c", returning("V", '\ufeff#include "v.h"\r'))
    for hits in (0, 1):
        path = kc.cli("build", source, text=False).stdout[:-1]
        assert value_of(os.fsdecode(path)) == 2 and kc.stats()["hits"] == hits
    assert kc.build(source).outcome == "hit"


def test_names_of_253_characters_that_differ_at_the_end(kc):
    for outcome in ("built", "hit"):
        modules = [kc.build("--name", "k" * 252 + end, "-", input=returning(1)) for end in "ab"]
        assert [(m.outcome, m.value) for m in modules] == [(outcome, 1)] * 2
        assert modules[0].path.name != modules[1].path.name


def test_one_key_keeps_its_eight_latest_variants(kc):
    kc.write("a.c", returning("V", '#include "v.h"'))

    def outcome(value):
        kc.write("v.h", f"#define V {value}\n")
        return kc.build("a.c").outcome

    assert [outcome(value) for value in (*range(8), 0, 8)] == [*["built"] * 8, "hit", "built"]
    assert kc.stats()["entries"] == 8
    assert [outcome(0), outcome(2), outcome(1)] == ["hit", "hit", "built"]
