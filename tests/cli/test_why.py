"""why, and the error of a required hit."""

from harness import returning

REQUIRE_HIT = {"KERNCACHE_REQUIRE_HIT": "1"}


def last(ask):
    (miss,) = ask("why", "--limit", "1")
    return f"{miss['outcome']}: {miss['cause']}"


def test_why_names_the_header_and_the_source(kc, ask, add):
    assert kc.cli("why").stdout == "No recent request missed.\n"
    kc.write("include/cuda.h", "#define V 1\n")
    first = add("a", "-Iinclude", before="#include <cuda.h>")
    assert last(ask) == "built: no entry has this label"
    kc.write("include/cuda.h", "#define V 2\n")
    kc.build("a.c", "--", "-Iinclude")
    assert kc.cli("why").stdout.endswith("a.so   rebuilt: include/cuda.h changed\n")
    add("a", "-Iinclude", value=2)
    assert last(ask) == "rebuilt: a.c changed"
    assert ask("why")[-1]["nearest"] == first["key"]
    assert kc.build("a.c", "--", "-Iinclude").outcome == "hit"
    assert len(ask("why")) == 3
    assert len(ask("why", first["key"][:8].upper())) == 2
    assert (len(ask("why", "a.*")), ask("why", "b.so")) == (3, [])


def test_a_required_hit_names_what_differs_from_the_nearest_entry(kc, ask, add):
    add("a", "-DN=1", "-Wall")
    add("a", "-DOTHER", "-O0", "-w")
    cc = kc.script("cc", 'exec gcc "$@"')
    for flags, env, cause in [
        (["-DN=2", "-Wall"], {}, "flag -DN=1 changed to -DN=2"),
        (["-DN=1"], {}, "flag -Wall was removed"),
        (["-DOTHER", "-O1", "-w"], {}, "flag -O0 changed to -O1"),
        (["-DN=1", "-Wall"], {"TZ": "UTC"}, "variable TZ was set to UTC"),
        (["-DN=1", "-Wall"], {"LANG": "C"}, "variable LANG changed from C.UTF-8 to C"),
        (["-DN=1", "-Wall"], {"CC": cc}, "the compiler changed from /usr/bin/gcc to "),
        (["-Wall", "-DN=1"], {}, "its arguments, or the folders that they name, are in another"),
    ]:
        done = kc.cli("build", "a.c", "--", *flags, env=env | REQUIRE_HIT, status=1)
        assert f"a hit is required: {cause}" in done.stderr
        assert last(ask).startswith(f"refused: {cause}")
    assert kc.stats()["builds"] == 2


def test_why_names_a_sent_source(kc, ask):
    for value in (1, 2):
        kc.build("-", input=returning(value))
    assert last(ask) == "rebuilt: stdin.c changed"


def test_why_tells_a_forced_build_from_a_lost_entry(kc, ask, add):
    key = add("a")["key"]
    add("a", env={"KERNCACHE_RECACHE": "1"})
    assert "KERNCACHE_RECACHE" in last(ask)
    kc.cli("rm", key)
    add("a")
    assert "evicted or removed" in last(ask)


def test_why_gives_the_reason_for_a_build_that_was_not_stored(kc, ask, add):
    for _ in range(2):
        assert add("a", value="__TIME__[0]").outcome == "uncached"
    first, second = ask("why")
    assert first["uncached"]["reason"] == second["uncached"]["reason"] == "time_macro"
    assert second["cause"] == "its last build was not stored"
    assert "; not stored (time_macro): " in kc.cli("why").stdout


def test_why_knows_of_a_build_in_progress(kc):
    gate = kc.gate()
    kc.write("a.c", returning(1))
    kc.start_build("--compiler", gate.path, "a.c")
    gate.wait()
    done = kc.cli("build", "--compiler", gate.path, "a.c", env=REQUIRE_HIT, status=1)
    assert "another build of it has not ended" in done.stderr


def test_why_explains_the_launcher_too(kc, ask):
    kc.write("a.c", returning(1))
    for level in ("-O1", "-O2"):
        kc.cli("gcc", level, "-c", "a.c")
    assert last(ask) == "rebuilt: flag -O1 changed to -O2"


def test_why_explains_the_launcher_with_real_folders(kc):
    kc.write("a.c", "int a;")
    for arguments in (["--version"], ["-c", "a.c"], ["-c", "a.c", f"-I{kc.home}"]):
        kc.cli("gcc", *arguments)
    assert f"flag -I{kc.home} was added" in kc.cli("why").stdout


def test_probes_are_left_out_unless_asked_for(kc, ask):
    kc.write("a.c", "int a;")
    for arguments in (["-c", "a.c"], ["--version"], ["-dumpmachine"]):
        kc.cli("gcc", *arguments)
    printed = kc.cli("why").stdout
    assert "bypassed" not in printed
    assert printed.endswith("Probes left out: 2. --probes lists them.\n")
    assert last(ask) == "built: no entry has this label"
    assert "bypassed" not in kc.cli("top", "--count", "1").stdout
    assert [miss["probe"] for miss in ask("why", "--probes")] == [False, True, True]
    assert "bypassed (probe)" in kc.cli("why", "--probes").stdout


def test_a_long_path_is_shortened_in_the_table_only(kc, ask, add):
    folder = "/".join(["a-long-folder"] * 20)
    for value in (1, 2):
        kc.write(f"{folder}/v.h", f"#define V {value}\n")
        add("a", f"-I{folder}", before="#include <v.h>")
    assert last(ask) == f"rebuilt: {folder}/v.h changed"
    reason = kc.cli("why").stdout.rpartition("rebuilt: ")[2]
    assert reason.endswith("/a-long-folder/v.h changed\n") and len(reason) < 150
