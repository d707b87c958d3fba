"""Programs that were built against a release, or written against it, work with this build."""

import re
from pathlib import Path

import pytest
from harness import World
from kernel_inputs import write_kernel_inputs
from releases import CURRENT, assert_kept


def run_program(program, libraries, daemon):
    with World() as world:
        daemon.serve(world)
        write_kernel_inputs(world)
        env = {"LD_LIBRARY_PATH": libraries.build / "lib", "LD_BIND_NOW": 1}
        first, second, *lines = world.run(program, env=env).stdout.splitlines()
    for line in (first, second):
        assert line.startswith(f"library {libraries.build}/lib/")
    return lines


def test_a_program_built_against_the_release_runs_with_either_library_and_daemon(world, release):
    program = world.dir / "program"
    world.run(
        *("gcc", "-D_GNU_SOURCE", f"-I{release.build}/include", "-o", program),
        *(Path(__file__).with_name("program.c"), f"-L{release.build}/lib"),
        *("-lkerncache-kernel", "-lkerncache", "-ldl"),
    )
    expected = run_program(program, release, release)
    assert [line.split()[-1] for line in expected if "module" in line] == ["42", "42", "compile"]
    for libraries, daemon in ((CURRENT, CURRENT), (CURRENT, release), (release, CURRENT)):
        assert run_program(program, libraries, daemon) == expected


def test_exported_symbols_remain(world, release):
    def exported(library):
        return set(world.run("nm", "-D", "--defined-only", "-j", library).stdout.split())

    sonames = list(release.build.glob("lib/*.so.[0-9]"))
    assert len(sonames) >= 2
    for library in sonames:
        old = exported(library)
        assert old
        assert_kept(old, exported(CURRENT.build / "lib" / library.name), "Symbols")


@pytest.fixture
def includes(release):
    """A source's first lines, which include each of the release's headers."""
    headers = sorted((release.build / "include/kerncache").glob("*.h"))
    return "".join(f"#include <kerncache/{header.name}>\n" for header in headers)


def gcc(world, version, source, *flags):
    return world.run("gcc", f"-I{version.build}/include", *flags, "-x", "c", "-", input=source)


def test_functions_keep_their_types(world, release, includes):
    gcc(world, release, includes, "-fsyntax-only", "-aux-info", "declared")
    declared = re.findall(r"\*/ (extern .*\b(kc_\w+) \(.*;)", (world.dir / "declared").read_text())
    assert len(declared) > 50
    # A name that is not declared is an error, and so is a second declaration of another type.
    lines = (f"void *use_{name} = {name};\n{prototype}\n" for prototype, name in declared)
    gcc(world, CURRENT, includes + "".join(lines), "-fsyntax-only")


def test_constants_and_structs_keep_their_values_and_layout(world, release, includes):
    text = gcc(world, release, includes, "-E", "-dD", "-P").stdout
    expressions = re.findall(r"^\s*(KC_\w+) = ", text, re.MULTILINE)
    expressions += re.findall(r"^#define (KC_\w+) \(?-?\d", text, re.MULTILINE)
    for name, body in re.findall(r"typedef struct (kc_\w+) \{(.*?)\}", text, re.DOTALL):
        expressions.append(f"sizeof({name})")
        for field in re.findall(r"(\w+)(?:\[\w+\])?;", body):
            if field != "reserved":  # new fields take its place
                expressions += [f"offsetof({name}, {field})", f"sizeof((({name} *)0)->{field})"]
    assert {"KC_OK", "KC_DEFAULT_TIMEOUT", "offsetof(kc_tensor, rank)"} <= set(expressions)
    prints = "".join(f'printf("{each} %lld\\n", (long long)({each}));\n' for each in expressions)
    source = f"{includes}#include <stdio.h>\nint main(void) {{ {prints} }}"

    def values(version):
        gcc(world, version, source, "-o", "values")
        return world.run("./values").stdout.splitlines()

    assert values(CURRENT) == values(release)


def test_macros_remain(world, release, includes):
    def macros(version):
        text = gcc(world, version, includes, "-E", "-dM").stdout
        return set(re.findall(r"^#define (KC_\w*[A-Z0-9])\b", text, re.MULTILINE))

    old = macros(release)
    assert "KC_SCOPE" in old
    assert_kept(old, macros(CURRENT), "Macros")
