"""Commands that look as if they could not be stored, and can."""

import os

import pytest
from harness import returning, value_of


@pytest.mark.parametrize("line", ["gcc -x c -c /dev/null", "clang -include /dev/null -c a.c"])
def test_an_empty_device_as_a_source(kc, launch, line):
    kc.write("a.c", "")
    kc.run(*line.split(), "-o", "a.o")
    plain = (kc.dir / "a.o").read_bytes()
    assert [launch(*line.split(), "-o", "a.o").outcome for _ in range(2)] == ["built", "hit"]
    assert (kc.dir / "a.o").read_bytes() == plain


def test_lld_over_an_old_output(kc, launch):
    kc.write("a.c", returning(4))
    kc.run("gcc", "-c", "-fPIC", "a.c")
    outcomes = []
    for old in ("older", "another"):
        os.link(kc.write("a.so", old), kc.dir / old)
        outcomes.append(launch("gcc", "-fuse-ld=lld", "-shared", "a.o", "-o", "a.so").outcome)
        assert (kc.dir / old).read_text() == old
    assert outcomes == ["built", "hit"] and value_of(kc.dir / "a.so") == 4


def test_lld_over_its_own_input_is_not_stored(kc, launch):
    kc.write("a.c", returning(4))
    kc.run("gcc", "-c", "a.c")
    assert launch("/usr/bin/ld.lld", "-r", "a.o", "-o", "a.o").outcome not in ("built", "hit")


def test_a_time_macro_counts_only_outside_comments(kc, launch):
    cases = {
        'const char *e = "ERROR"; /* __DATE__ */': "built",
        'const char *e = R"x(")x"; // __TIME__': "built",
        'const char *e = R"(\n/*)", *d = __DATE__; /* */': "time_macro",
        'const char *e = u8R"(" //)", *d = __DATE__;': "time_macro",
        'const char *e = "ERROR(", *d = __DATE__, *f = ")";': "time_macro",
    }
    for text, outcome in cases.items():
        kc.write("a.cpp", text + "\n")
        assert launch("gcc", "-fsyntax-only", "a.cpp").outcome == outcome, text


def test_a_header_that_clang_precompiles_is_stored_with_its_files_times(kc, launch):
    def stamp(time):
        os.utime(kc.dir / "inner.h", (time, time))

    kc.write("a.h", '#include "inner.h"\n')
    kc.write("inner.h", "#define N 1\n")
    kc.write("a.c", "int n = N;\n")
    make = ("clang", "-x", "c-header", "a.h", "-o", "a.pch")
    use = ("clang", "-include-pch", "a.pch", "-c", "a.c")
    stamp(1000)
    kc.run(*make)
    plain = (kc.dir / "a.pch").read_bytes()
    assert [launch(*line).outcome for line in (make, make, use, use)] == ["built", "hit"] * 2
    assert (kc.dir / "a.pch").read_bytes() == plain

    stamp(2000)
    assert "has been modified" in launch(*use, status=1).stderr
    assert [launch(*line).outcome for line in (make, use)] == ["built", "built"]

    timeless = (*make, "-Xclang", "-fno-pch-timestamp")
    assert launch(*timeless).outcome == "built"
    stamp(3000)
    assert launch(*timeless).outcome == "hit"
    kc.run(*use)


def test_kerncaches_own_preload_is_in_neither_the_key_nor_the_build(kc, launch):
    own = kc.dir / "libkerncache-preload.so"
    kc.run("gcc", "-shared", "-x", "c", "/dev/null", "-o", own)
    kc.write("m.c", "int m;\n")
    kc.script("tools/as", 'echo "${LD_PRELOAD-unset}" >&2; exec /usr/bin/as "$@"')
    for others, with_own in [(None, own), ("libm.so.6", f"{own}:libm.so.6")]:
        first, second = (
            launch("gcc", "-Btools/", "-c", "m.c", env={"LD_PRELOAD": value})
            for value in (with_own, others)
        )
        assert (first.outcome, second.outcome) == ("built", "hit")
        assert first.stderr == f"{others or 'unset'}\n"


def test_a_source_on_standard_input_keeps_its_time(kc, launch):
    os.utime(kc.write("m.c", "__TIMESTAMP__\n"), (86400, 86400))
    with open(kc.dir / "m.c") as source:
        assert "1970" in launch("gcc", "-E", "-P", "-", stdin=source).stdout


@pytest.mark.parametrize("output", ["m.c", "link.i"])
def test_a_command_that_writes_over_its_standard_input_runs_unchanged(kc, launch, output):
    path = kc.write("m.c", "int m;\n")
    if output != path.name:
        os.link(path, kc.dir / output)
    with open(path) as source:
        assert launch("gcc", "-E", "-", "-o", output, stdin=source).outcome == "standard_input"


def test_an_output_that_is_linked_to_the_source_does_not_hit(kc, launch):
    """The compiler empties its output before it reads the source."""
    kc.write("m.c", "int m;\n")
    kc.write("other", "old")
    for name in ("other", "m.c"):
        os.link(kc.dir / name, kc.dir / "m.i")
        launch("gcc", "-E", "m.c", "-o", "m.i")
        assert ("int m;" in (kc.dir / "m.i").read_text()) == (name == "other")
        (kc.dir / "m.i").unlink()


def test_a_wrapper_gets_its_path_as_it_was_typed(kc, launch):
    kc.write("m.c", "int m;\n")
    kc.script("bin/cc", 'echo "$0"; exec /usr/bin/gcc "$@"')
    for typed in (f"{kc.dir}//bin/cc", f"{kc.dir}/./bin/cc", f"{kc.dir}/bin/cc"):
        assert launch(typed, "-c", "m.c").stdout == f"{typed}\n"


def test_a_wrapper_that_tests_a_files_size_misses_when_that_changes(kc, launch):
    kc.write("m.c", "int m;\n")
    kc.script("bin/cc", '[ -s note ] && echo filled\n/usr/bin/gcc "$@"')
    for text in ("", "filled\n"):
        kc.write("note", text)
        assert launch("bin/cc", "-S", "m.c").stdout == text
