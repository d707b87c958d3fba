"""What can change a command's result is in its key or its manifest."""

import os

import pytest
from harness import returning, value_of

SHARED = ("gcc", "-shared", "-fPIC", "-o", "m.so")


def build(launch, *arguments, **options):
    return launch(*SHARED, *arguments, **options).outcome, value_of(launch.world.dir / "m.so")


def test_a_header_edit_that_keeps_size_and_time_is_seen(kc, launch):
    kc.write("m.c", returning("A", '#include "a.h"'))
    before = kc.write("a.h", "#define A 1\n").stat()
    assert [build(launch, "m.c"), build(launch, "m.c")] == [("built", 1), ("hit", 1)]
    os.utime(kc.write("a.h", "#define A 2\n"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert build(launch, "m.c") == ("built", 2)


@pytest.mark.parametrize("quote", ["", "'"], ids=["inlined", "passed"])
def test_an_edit_in_a_nested_response_file_is_seen(kc, launch, quote):
    kc.write("m.c", returning("A"))
    kc.write("outer", "m.c @inner")
    results = []
    for value in (1, 2, 1):
        kc.write("inner", f"{quote}-DA={value}{quote}")
        results.append(build(launch, "@outer"))
    assert results == [("built", 1), ("built", 2), ("hit", 1)]


def test_standard_input_is_part_of_the_request(launch):
    results = [build(launch, "-xc", "-", input=returning(value)) for value in (1, 2, 1)]
    assert results == [("built", 1), ("built", 2), ("hit", 1)]


def test_a_changed_object_is_linked_again(kc, launch):
    results = []
    for value in (1, 2, 1):
        kc.run("gcc", "-c", "-fPIC", kc.write("m.c", returning(value)).name)
        results.append(build(launch, "m.o"))
    assert results == [("built", 1), ("built", 2), ("hit", 1)]


def test_a_time_macro_is_never_served_again(kc, launch):
    kc.write("m.c", returning("__TIME__[2]"))
    assert [build(launch, "m.c") for _ in range(2)] == [("time_macro", ord(":"))] * 2


def test_a_wrapper_gets_and_depends_on_the_variables_that_it_names(kc, launch):
    wrapper = kc.script("site-gcc", 'exec gcc -DA=$SITE_LEVEL "$@"')
    kc.write("m.c", returning("A"))
    results = []
    for rank, level in enumerate((1, 2, 1)):
        done = launch(wrapper, *SHARED[1:], "m.c", env={"SITE_LEVEL": level, "RANK": rank})
        results.append((done.outcome, value_of(kc.dir / "m.so")))
    assert results == [("built", 1), ("built", 2), ("hit", 1)]


def test_overwriting_a_delivered_file_leaves_the_store_alone(kc, launch):
    kc.write("m.c", returning(1))
    for outcome in ("built", "hit", "hit"):
        assert build(launch, "m.c") == (outcome, 1)
        assert (kc.dir / "m.so").stat().st_nlink == 1
        with (kc.dir / "m.so").open("r+b") as delivered:
            delivered.write(b"garbage")


def test_a_hit_replaces_its_output_whole_and_obeys_the_callers_umask(kc, launch):
    kc.write("m.c", returning(1))
    kc.write("m.so", "old")  # so that the build shows how the linker treats an old output
    build(launch, "m.c", umask=0o077)
    with (kc.dir / "m.so").open("rb") as loaded:
        assert build(launch, "m.c", umask=0o002) == ("hit", 1)
        assert os.fstat(loaded.fileno()).st_nlink == 0
    assert (kc.dir / "m.so").stat().st_mode & 0o777 == 0o775


def test_an_output_that_cannot_be_placed_is_left_to_the_compiler(kc, launch):
    kc.write("a.c", "int a;")
    line = ("gcc", "-S", "a.c", "-o", "out/a.s")
    (kc.dir / "out").mkdir()
    launch(*line)
    (kc.dir / "out/a.s").unlink()
    (kc.dir / "out/a.s").symlink_to("../elsewhere.s")
    assert launch(*line).outcome == "cache_failed"
    assert (kc.dir / "out/a.s").is_symlink() and ".file" in (kc.dir / "elsewhere.s").read_text()
    kc.run("rm", "-r", "out")
    assert launch(*line, status=1).stderr == kc.run(*line, status=1).stderr


def test_another_command_gets_its_whole_environment_and_depends_on_it(kc, launch):
    line = ("sh", "-c", 'echo "$0 $TMPDIR $TOKEN"')
    for token, outcome in (("secret-1", "built"), ("secret-2", "built"), ("secret-1", "hit")):
        done = launch(*line, env={"TOKEN": token})
        assert (done.outcome, done.stdout) == (outcome, f"sh {kc.tmp} {token}\n")


def test_another_commands_environment_is_not_stored(kc, launch):
    assert launch("true", env={"TOKEN": "hunter2-hunter2"}).outcome == "built"
    kc.stop()
    files = [path for path in kc.cache.rglob("*") if path.is_file()]
    assert files and not any(b"hunter2" in path.read_bytes() for path in files)


def test_another_command_may_go_by_a_files_size_or_by_its_outputs(kc, launch):
    for text in ("a", "abc"):
        kc.write("data", text)
        assert launch("stat", "-c%s", "data").stdout == f"{len(text)}\n"
    line = ("sh", "-c", "test -e made && echo again; : > made")
    assert [launch(*line).stdout for _ in range(3)] == ["", "again\n", "again\n"]


def test_another_command_with_a_pipe_for_input_runs_unchanged(launch):
    for text in ("one", "two"):
        done = launch("cat", input=text)
        assert (done.outcome, done.stdout) == ("standard_input", text)


def test_a_compiler_of_another_name_is_cached_whatever_its_input(kc, launch):
    wrapper = kc.script("compile", 'exec gcc "$@"')
    kc.write("a.c", "int a;")
    for outcome in ("built", "hit"):
        assert launch(wrapper, "-c", "a.c", input="unread").outcome == outcome
        (kc.dir / "a.o").unlink()
