"""Build, change something, ask again: the result is what a plain compile would give now."""

import os
import shutil

import pytest
from harness import NVCC, built, returning

USES_HEADER = returning("V", '#include "v.h"')
USES_SYSTEM_HEADER = returning("V", "#include <v.h>")


@pytest.fixture(params=["seccomp", "ptrace"])
def kc(world, request):
    world.env["KERNCACHE_TRACER"] = request.param
    world.start()
    return world


def define(value):
    return f"#define V {value}\n"


def check_follows(kc, change, *arguments, values=(1, 2), after=None, **options):
    """The first value is built and then hits; after the change, so is the second."""
    for value in values:
        for outcome in ("built", "hit"):
            module = kc.build(*arguments, **options)
            assert (module.outcome, module.value) == (outcome, value), module
        if value == values[0]:
            change()
            options = after or options


def compiler_giving(kc, name, value):
    return kc.script(name, f'exec /usr/bin/gcc -DV={value} "$@"')


def static_library(kc, value):
    kc.write("l.c", f"int number(void) {{ return {value}; }}")
    kc.run("gcc", "-fPIC", "-c", "l.c")
    kc.run("ar", "rcs", "libl.a", "l.o")


@pytest.mark.parametrize(
    ("compiler", "source"),
    [("gcc", "a.c"), ("clang", "a.c"), ("g++", "a.cc"), ("clang++", "a.cxx")],
)
def test_an_edited_header(kc, compiler, source):
    kc.write("v.h", define(1))
    kc.write(source, returning("V", '#include "v.h"\n' + 'extern "C"' * (source != "a.c")))
    check_follows(kc, lambda: kc.write("v.h", define(2)), "--compiler", compiler, source)


def test_a_header_edited_with_its_size_and_mtime_kept(kc):
    header = kc.write("v.h", define(1))
    before = header.stat()
    kc.write("a.c", USES_HEADER)

    def edit():
        header.write_text(define(2))
        os.utime(header, ns=(before.st_atime_ns, before.st_mtime_ns))

    check_follows(kc, edit, "a.c")


def test_cpath_names_another_folder(kc):
    one, two = (kc.write(f"{n}/v.h", define(n)).parent for n in (1, 2))
    kc.write("a.c", USES_SYSTEM_HEADER)
    check_follows(kc, lambda: None, "a.c", env={"CPATH": one}, after={"env": {"CPATH": two}})


def test_an_edited_response_file(kc):
    kc.write("flags", "-DV=1")
    kc.write("a.c", returning("V"))
    check_follows(kc, lambda: kc.write("flags", "-DV=2"), "a.c", "--", "@flags")


def test_each_value_of_a_macro_keeps_its_entry(kc):
    kc.write("a.c", returning("V"))
    modules = [kc.build("a.c", "--", f"-DV={value}") for value in (1, 2, 1)]
    assert [(m.outcome, m.value) for m in modules] == [("built", 1), ("built", 2), ("hit", 1)]


def test_a_replaced_static_library(kc):
    static_library(kc, 1)
    kc.write("a.c", returning("number()", "int number(void);"))
    check_follows(kc, lambda: static_library(kc, 2), "a.c", "--", "-L.", "-ll")


def test_an_edited_wrapper(kc):
    kc.write("a.c", returning("V"))
    compiler = compiler_giving(kc, "cc", 1)
    check_follows(kc, lambda: compiler_giving(kc, "cc", 2), "--compiler", compiler, "a.c")


def test_a_retargeted_compiler_link(kc):
    kc.write("a.c", returning("V"))
    link = kc.dir / "cc"
    link.symlink_to(compiler_giving(kc, "one", 1))

    def retarget():
        link.unlink()
        link.symlink_to(compiler_giving(kc, "two", 2))

    check_follows(kc, retarget, "--compiler", link, "a.c")


def test_a_replaced_interpreter(kc):
    kc.write("a.c", returning("V"))

    def interpreter(value):
        return kc.script("shell", f'shift\nexec gcc -DV={value} "$@"')

    kc.write("cc", f"#!{interpreter(1)}\n").chmod(0o755)
    check_follows(kc, lambda: interpreter(2), "--compiler", "./cc", "a.c")


@pytest.mark.parametrize("existed", [True, False])
@pytest.mark.parametrize("absolute", [True, False])
def test_a_header_appears_in_an_earlier_folder(kc, existed, absolute):
    kc.write("late/v.h", define(1))
    kc.write("a.c", USES_SYSTEM_HEADER)
    if existed:
        (kc.dir / "early").mkdir()
    flags = [f"-I{kc.dir / name if absolute else name}" for name in ("early", "late")]
    check_follows(kc, lambda: kc.write("early/v.h", define(2)), "a.c", "--", *flags)


def test_a_loop_of_links_appears_where_nothing_was(kc):
    kc.write("late/v.h", define(1))
    kc.write("a.c", USES_HEADER)
    kc.build("a.c", "--", "-Ilate")
    (kc.dir / "v.h").symlink_to("v.h")
    assert "symbolic links" in kc.cli("build", "a.c", "--", "-Ilate", status=1).stderr


@pytest.mark.parametrize("name", ["v.h", "deep/down/v.h"])
def test_a_file_that_has_include_missed_appears(kc, name):
    kc.write(
        "a.c", returning("V", f'#if __has_include("{name}")\n{define(2)}#else\n{define(1)}#endif')
    )
    check_follows(kc, lambda: kc.write(name, ""), "a.c")


@pytest.mark.parametrize("named", ["path", "PATH"])
def test_the_compiler_behind_a_wrapper_is_replaced(kc, named):
    kc.write("a.c", returning("V"))
    real = compiler_giving(kc, "tools/real-cc", 1)
    kc.script("cc", f'exec {real if named == "path" else real.name} "$@"')
    kc.env["PATH"] += f":{real.parent}"
    check_follows(kc, lambda: compiler_giving(kc, real, 2), "--compiler", "./cc", "a.c")


@pytest.mark.parametrize("through", ["a new file", "another PATH"])
def test_the_compiler_behind_a_wrapper_is_shadowed(kc, through):
    kc.write("a.c", returning("V"))
    late, early = compiler_giving(kc, kc.root / "late/real-cc", 1).parent, kc.root / "early"
    kc.script("cc", 'exec real-cc "$@"')
    kc.env["PATH"] = f"{early}:" * (through == "a new file") + f"{late}:{kc.env['PATH']}"

    def shadow():
        compiler_giving(kc, early / "real-cc", 2)
        kc.env["PATH"] = f"{early}:{kc.env['PATH']}"

    check_follows(kc, shadow, "--compiler", "./cc", "a.c")


def test_a_wrapper_that_lists_a_folder(kc):
    kc.write("a.c", returning("V"))
    kc.write("plugins/one", "")
    kc.script("cc", 'count() { n=$#; }\ncount plugins/*\nexec gcc -DV=$n "$@"')
    check_follows(kc, lambda: kc.write("plugins/two", ""), "--compiler", "./cc", "a.c")


@pytest.mark.parametrize("gap", [" ", "\\t"])
def test_a_changed_incbin_file(kc, gap):
    kc.write("blob", b"\1")
    assembly = f'__asm__(".data\\nblob: .incbin{gap}\\"blob\\"\\n.text");'
    declaration = 'extern char blob[] __attribute__((visibility("hidden")));'
    kc.write("a.c", returning("blob[0]", assembly + declaration))
    check_follows(kc, lambda: kc.write("blob", b"\2"), "a.c")


def test_an_input_edited_during_the_build_and_restored(kc):
    gate = kc.gate(after=True)
    kc.write("v.h", define(1))
    kc.write("a.c", USES_HEADER)
    build = kc.start_build("--compiler", gate.path, "a.c")
    gate.wait()
    kc.write("v.h", define(2))
    kc.write("v.h", define(1))
    gate.open()
    module = built(build)
    assert module.outcome == "uncached" and "v.h changed during the build" in module["reason"]
    assert kc.stats()["entries"] == 0
    assert kc.build("--compiler", gate.path, "a.c").outcome == "built"


def test_a_request_after_an_edit_does_not_take_the_build_in_flight(kc):
    gate = kc.gate(after=True)
    kc.write("v.h", define(1))
    kc.write("a.c", USES_HEADER)
    first = kc.start_build("--compiler", gate.path, "a.c")
    gate.wait()
    kc.write("v.h", define(2))
    second = kc.start_build("--compiler", gate.path, "a.c")
    kc.wait_stats(waiting=2)
    gate.open()
    assert (built(first).value, built(second).value) == (1, 2)


@pytest.mark.parametrize("name", ["a.c", "v.h"])
def test_rewrites_within_a_clock_tick(kc, name):
    kc.write("a.c", USES_HEADER)
    for value in (10, 11, 12, 10, 13, 11):
        kc.write(name, returning(value) if name == "a.c" else define(value))
        module = kc.build("a.c")
        assert module.value == value and module.outcome in ("built", "hit")
    assert kc.stats()["builds"] == 4


def test_a_reinstall_with_new_bytes_and_older_mtimes(kc):
    def install(value, mtime):
        shutil.rmtree(kc.dir / "include", ignore_errors=True)
        for name in "vw":
            os.utime(kc.write(f"include/{name}.h", f"#define {name} {value}\n"), (mtime, mtime))

    install(1, 2_000_000)
    kc.write("a.c", returning("10 * v + other()", "#include <v.h>\nint other(void);"))
    kc.write("b.c", "#include <w.h>\nint other(void) { return w; }")
    check_follows(
        kc, lambda: install(2, 1_000_000), "a.c", "b.c", "--", "-Iinclude", values=(11, 22)
    )


def test_a_reinstall_with_the_same_bytes_runs_no_compiler(kc):
    kc.write("a.c", USES_HEADER)
    header = kc.write("v.h", define(1))
    kc.build("a.c")
    header.unlink()
    kc.write("v.h", define(1))
    assert kc.build("a.c").outcome == "hit" and kc.stats()["builds"] == 1


@pytest.mark.skipif(not NVCC, reason="nvcc is not installed")
def test_only_host_code_changes_in_a_cuda_file(kc):
    kernel = "__global__ void kernel(int *out) { *out = 1; }"
    host = '#ifndef __CUDA_ARCH__\n#include "v.h"\nextern "C" int value() { return V; }\n#endif'
    kc.write("a.cu", f"{kernel}\n{host}\n")
    kc.write("v.h", define(1))
    check_follows(kc, lambda: kc.write("v.h", define(2)), "a.cu")
