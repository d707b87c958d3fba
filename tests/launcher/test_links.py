"""The folder of links, launchers within launchers, and the frameworks' variables."""

import shutil
from pathlib import Path

import pytest
from harness import BUILD, KERNCACHE, returning, value_of
from launching import KERNEL, LINKS, environment_of, needs_nvcc


def before(world, *folders):
    return {"PATH": ":".join([*map(str, folders), world.env["PATH"]])}


def test_every_way_to_name_the_compiler_shares_one_entry(kc, launch):
    line = ("-c", kc.write("a.c", "int a;"))
    assert launch("gcc", *line).outcome == "built"
    for start in (["gcc"], [LINKS / "gcc"], [KERNCACHE, "gcc"], [KERNCACHE, LINKS / "gcc"]):
        assert launch.watch(*start, *line, env=before(kc, LINKS)).grew == {"hit": 1}
    for outer in (KERNCACHE, "ccache", "sccache"):
        assert launch(outer, "gcc", *line).grew == {"hit": 1}


def test_a_link_without_its_compiler_says_so(world):
    done = world.run(LINKS / "clang", "--version", env={"PATH": LINKS}, status=127)
    assert "the compiler behind the link" in done.stderr


def test_a_users_own_links_and_a_wrapper_that_searches_path_do_not_loop(kc, launch):
    search = 'IFS=:; for d in $PATH; do [ $d/gcc != "$0" -a -x $d/gcc ] && exec $d/gcc "$@"; done'
    other = kc.script("other/gcc", search).parent
    (own := kc.dir / "bin").mkdir()
    (own / "gcc").symlink_to(KERNCACHE)
    kc.write("a.c", "int a;")
    for folders in ((other, own), (own, other), (other, LINKS), (LINKS, other)):
        env = before(kc, *folders)
        assert "Free Software" in kc.run("gcc", "--version", env=env).stdout
        kc.run("gcc", "-c", "a.c", env=env)
        (kc.dir / "a.o").unlink()


def test_a_launcher_within_a_build_needs_no_place_in_the_pool(world):
    world.start("--jobs", "1")
    wrapper = world.script("outer-gcc", f'exec {KERNCACHE} gcc "$@"')
    source = world.write("a.c", "int a;")
    for _ in range(2):
        world.cli(wrapper, "-c", source)
        (world.dir / "a.o").unlink()
    assert (world.stats()["builds"], world.stats()["hits"]) == (1, 1)


@needs_nvcc
def test_nvcc_depends_on_the_real_host_compiler_behind_a_link(kc, launch):
    line = ("--ptx", kc.write("k.cu", KERNEL))
    done = launch.watch("nvcc", "-ccbin", LINKS / "gcc", *line, env=before(kc, LINKS))
    assert done.grew == {"built": 1}
    real = shutil.which("gcc", path=kc.env["PATH"])
    assert launch("nvcc", "-ccbin", real, *line).grew == {"hit": 1}


def test_a_module_is_built_by_the_real_compiler(kc):
    source = kc.write("m.c", returning(1))
    assert kc.build(source).outcome == "built"
    for env in (before(kc, LINKS), {"CC": LINKS / "gcc"}, {"CC": f"{KERNCACHE} gcc"}):
        assert kc.build(source, env=env).outcome == "hit"


def test_an_installation_whose_path_needs_quoting_gives_one_word(kc, launch):
    prefix = kc.dir / "site packages"
    for part in ("bin", "libexec"):
        shutil.copytree(BUILD / part, prefix / part, symlinks=True)
    folder = Path(kc.run(prefix / "bin/kerncache", "--links").stdout.strip())
    assert folder.is_relative_to(kc.tmp)
    line = ("gcc", "-c", kc.write("a.c", "int a;"))
    assert [launch.watch(*line, env=before(kc, folder)).outcome for _ in "12"] == ["built", "hit"]
    job = launch.watch(prefix / "bin/kerncache", "run", "sh", "-c", '$CC "$@"; "$0" "$@"', *line)
    assert (job.grew, job.stderr) == ({"hit": 2}, "")
    assert kc.cli("--links").stdout == f"{LINKS}\n"


def test_run_gives_scripts_one_word_for_each_variable_and_can_be_nested(kc):
    env = environment_of(kc)
    assert (Path(env["CC"]), Path(env["CXX"])) == (LINKS / "gcc", LINKS / "g++")
    assert Path(env["FLASHINFER_NVCC_LAUNCHER"]) == KERNCACHE
    assert Path(env["CMAKE_CXX_COMPILER_LAUNCHER"]) == KERNCACHE
    nested = environment_of(kc, env=env)
    assert nested.pop("KERNCACHE_JOURNAL") != env.pop("KERNCACHE_JOURNAL")
    assert nested == env


@pytest.mark.parametrize("choice", ["{path}", "my-gcc", "my-gcc -DB=20"])
def test_run_keeps_the_users_compiler(kc, launch, choice):
    path = kc.script("tools/my-gcc", 'exec gcc -DA=3 "$@"')
    kc.write("m.c", returning("A + B", "#ifndef B\n#define B 0\n#endif"))
    env = before(kc, path.parent) | {"CC": choice.format(path=path)}
    line = ("run", "--", "sh", "-c", "$CC -shared m.c -o m.so")
    assert [launch(*line, env=env).outcome for _ in range(2)] == ["built", "hit"]
    assert value_of(kc.dir / "m.so") == (23 if "-DB" in choice else 3)


def test_run_follows_the_chosen_toolkit_and_leaves_the_users_variables_alone(kc):
    kc.script("cuda/bin/nvcc", "echo mine")
    chosen = {"CUDA_HOME": kc.dir / "cuda", "CXX": "no-such-c++", "FLASHINFER_CXX_LAUNCHER": "x"}
    env = environment_of(kc, env=chosen)
    for name in ("PYTORCH_NVCC", "FLASHINFER_NVCC", "DG_JIT_NVCC_COMPILER"):
        assert kc.run(env[name], "--version").stdout == "mine\n"
    assert (env["CXX"], env["FLASHINFER_CXX_LAUNCHER"]) == ("no-such-c++", "x")
