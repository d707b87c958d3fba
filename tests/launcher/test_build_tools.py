"""make, ninja and CMake, with the launcher in place of their compiler."""

import shutil

import pytest
from harness import KERNCACHE, ROOT, returning, value_of
from launching import LINKS

PROJECT = {
    "m.c": returning("A", '#include "a.h"'),
    "a.h": "#define A 1\n",
    "Makefile": "m.so: m.o\n\t$(CC) -shared $< -o $@\n"
    "m.o: $(CURDIR)/m.c\n\t$(CC) -MMD -fPIC -c $< -o $@\n-include m.d\n",
    "build.ninja": "rule cc\n  command = $$CC -MD -MF $out.d -fPIC -c $$PWD/$in -o $out\n"
    "  depfile = $out.d\n  deps = gcc\nrule link\n  command = $$CC -shared $in -o $out\n"
    "build m.o: cc m.c\nbuild m.so: link m.o\n",
}


@pytest.mark.parametrize("tool", ["make", "ninja"])
def test_a_moved_project_hits_is_then_up_to_date_and_tracks_its_own_headers(kc, launch, tool):
    def build(folder):
        return launch.watch(tool, cwd=kc.dir / folder, env={"CC": LINKS / "cc"}).grew

    for folder in ("one", "two"):
        for name, text in PROJECT.items():
            kc.write(f"{folder}/{name}", text)
    assert build("one") == {"built": 2}
    shutil.rmtree(kc.dir / "one")
    assert [build("two"), build("two")] == [{"hit": 2}, {}]
    kc.run("sleep", "0.02")  # both tools compare times, which advance in ticks
    kc.write("two/a.h", "#define A 2\n")
    assert build("two") == {"built": 2}
    assert value_of(kc.dir / "two/m.so") == 2


@pytest.mark.slow
def test_this_project_builds_from_the_cache_in_another_checkout(kc, launch):
    def ignored(folder, names):
        return [n for n in names if folder == str(ROOT) and n.startswith((".", "build"))]

    grew = []
    for name in ("one", "other"):
        source = shutil.copytree(ROOT, kc.dir / name, ignore=ignored)
        options = ["-DCMAKE_BUILD_TYPE=Release", f"-DCMAKE_C_COMPILER_LAUNCHER={KERNCACHE}"]
        kc.run("cmake", "-S", source, "-B", source / "build", "-GNinja", *options)
        grew.append(launch.watch("ninja", "-j2", cwd=source / "build", timeout=900).grew)
        assert "no work to do" in kc.run("ninja", cwd=source / "build").stdout
        assert kc.run(source / "build/bin/kerncache", "--version").stdout.startswith("kerncache")
    print(grew)
    # Some of its files spell the macros that make a build uncacheable or tie it.
    assert "failed" not in grew[0] | grew[1]
    assert grew[1]["hit"] > grew[0]["built"] * 2 / 3
