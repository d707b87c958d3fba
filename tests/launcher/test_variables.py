"""No variable that steers a build is dropped or left unchecked, and ranks still share."""

import shutil
import sys

import pytest
from harness import built, returning, value_of
from launching import KERNEL, needs_nvcc

SHARED = ("-shared", "-fPIC", "m.c", "-o", "m.so")
BINARY = """
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
int main(int count, char **words) {
    char name[64], flag[64], *all[64] = {"gcc", flag};
    snprintf(name, sizeof name, "%%s_%%s", "%s", "%s");
    snprintf(flag, sizeof flag, "-DV=%%s", getenv(name) ? getenv(name) : "0");
    for (int i = 1; i < count; i++) all[i + 1] = words[i];
    return execv("/usr/bin/gcc", all) + !getenv("%s");
}
"""
PYTHON = f"""#!{sys.executable} -IS
import os, sys
os.execv("/usr/bin/gcc", ["gcc", "-DV=" + os.environ.get("SITE_" + "LEVEL", "0"), *sys.argv[1:]])
"""


def rank(number):
    names = ("RANK", "LOCAL_RANK", "SLURM_JOB_ID", "OMPI_COMM_WORLD_RANK", "PMI_FD", "HOSTNAME")
    return dict.fromkeys((*names, "CUDA_VISIBLE_DEVICES", "MY_JOB_ID"), number)


def binary(kc, first="SITE", second="LEVEL", named="NOTHING"):
    kc.write("wrapper.c", BINARY % (first, second, named))
    kc.run("gcc", "wrapper.c", "-o", "cc")
    return ["./cc"]


def sourcing(kc):
    kc.write("settings", "flag=-DV=${SITE_LEVEL:-0}\n")
    return [kc.script("cc", '. ./settings\nexec gcc $flag "$@"')]


def composing(kc):
    return [kc.script("cc", 'a=SITE\neval "v=\\${${a}_LEVEL:-0}"\nexec gcc -DV=$v "$@"')]


def python(kc):
    kc.write("cc", PYTHON).chmod(0o755)
    return ["./cc"]


def assembler(kc):
    kc.write("m.c", 'asm(".globl value; value: mov $V, %eax; ret");\n')
    kc.script("tools/as", 'exec /usr/bin/as --defsym V=${SITE_LEVEL:-0} "$@"')
    return ["gcc", "-Btools/"]


def step_wrapper(kc):
    kc.script("step", 'case $1 in *cc1) exec "$@" -DV=${SITE_LEVEL:-0};; esac\nexec "$@"')
    return ["gcc", "-wrapper", "./step"]


def results(kc, launch, way, command, environments):
    for env in environments:
        if way == "launcher":
            (kc.dir / "m.so").unlink(missing_ok=True)
            yield launch(*command, *SHARED, env=env).outcome, value_of(kc.dir / "m.so")
        else:
            module = kc.build("m.c", "--", *command[1:], env=env | {"CC": command[0]})
            yield module.outcome, module.value


@pytest.mark.parametrize("way", ["launcher", "module"])
@pytest.mark.parametrize("make", [binary, sourcing, composing, python, assembler, step_wrapper])
def test_a_wrapper_obeys_its_variable_and_ranks_share(kc, launch, make, way):
    if make is assembler and kc.run("uname", "-m").stdout != "x86_64\n":
        pytest.skip("the source is x86 assembly")
    kc.write("m.c", returning("V", "enum { RANK };"))
    levels = (None, 2, 2, None)
    environments = [rank(n) | {"SITE_LEVEL": level} for n, level in enumerate(levels)]
    got = list(results(kc, launch, way, make(kc), environments))
    assert got == [("built", 0), ("built", 2), ("hit", 2), ("hit", 0)]


@pytest.mark.parametrize("kind", ["script", "binary", "unknown", "composed"])
def test_a_wrapper_that_names_a_ranks_variable_depends_on_it(kc, launch, kind):
    kc.write("m.c", returning("V"))
    if kind == "binary":
        command = binary(kc, "LOCAL", "RANK", named="LOCAL_RANK")
    elif kind == "composed":
        command = [kc.script("cc", 'f=JOB_ID\neval "v=\\${SLURM_$f:-0}"\nexec gcc -DV=$v "$@"')]
    else:
        name = "cc" if kind == "script" else "compile"
        command = [kc.script(name, 'exec gcc -DV=${LOCAL_RANK:-0} "$@"')]
    got = results(kc, launch, "launcher", command, [{}, rank(1), rank(2)])
    assert [value for _, value in got] == [0, 1, 2]


def test_a_specs_file_reads_its_variable(kc, launch):
    kc.write("m.c", returning("V"))
    kc.write("site.specs", "*cpp:\n+ -DV=%:getenv(SITE_LEVEL 0)\n\n")
    environments = [rank(n) | {"SITE_LEVEL": level} for n, level in enumerate((1, 2, 1))]
    for way in ("launcher", "module"):
        got = list(results(kc, launch, way, ["gcc", "-specs=site.specs"], environments))
        assert got == [("built", 10), ("built", 20), ("hit", 10)]


def test_a_plugin_reads_its_variable(kc, launch):
    code = """#include <stdio.h>
        #include <stdlib.h>
        int plugin_is_GPL_compatible;
        int plugin_init(void) { return fputs(getenv("SITE_LEVEL"), stderr) < 0; }"""
    kc.run("gcc", "-shared", "-fPIC", "-xc", "-", "-o", "plugin.so", input=code)
    kc.write("m.c", returning(1))
    for level in "12":
        done = launch("gcc", "-fplugin=./plugin.so", "-c", "m.c", env={"SITE_LEVEL": level})
        assert done.stderr == level


@pytest.mark.parametrize(
    "command", [["gcc"], ["g++"], ["clang"], ["gcc", "-fuse-ld=gold"], ["./renamed/cc"]], ids=str
)
def test_a_real_compiler_ignores_other_variables(kc, launch, command):
    kc.write("m.c", returning(1))
    (kc.dir / "renamed").mkdir()
    shutil.copy(shutil.which("clang"), kc.dir / "renamed" / "cc")
    if "renamed" in command[0]:
        command = [*command, "-c"]
    outcomes = [launch(*command, *SHARED, env={"ANY": n}).outcome for n in range(2)]
    assert outcomes == ["built", "hit"]


def test_the_jobserver_of_make_counts_for_a_link_time_optimisation(kc, launch):
    kc.write("m.c", returning(1))
    command = ("gcc", "-flto=jobserver", *SHARED)
    for env in ({}, {"MAKEFLAGS": "--jobserver-auth=98,99"}):
        assert launch(*command, env=env).stderr == kc.run(*command, env=env).stderr


def test_a_module_records_the_folder_as_pwd_spells_it(kc):
    kc.write("m.c", returning(1))
    (kc.root / "alias").symlink_to(kc.dir)
    for pwd in (kc.dir, kc.root / "alias"):
        module = kc.build("m.c", "--", "-g", env={"PWD": pwd})
        assert f"{pwd}\0".encode() in module.path.read_bytes()


@needs_nvcc
def test_nvcc_obeys_its_variables_and_no_others(kc, launch):
    kc.write("k.cu", KERNEL)
    command = ("nvcc", "-cubin", "-arch=sm_90", "k.cu")
    assert [launch(*command, env={"ANY": n}).outcome for n in range(2)] == ["built", "hit"]
    usual = (kc.dir / "k.cubin").read_bytes()
    launch(*command, env={"OCG_FLAGS": "-O0"})
    assert (kc.dir / "k.cubin").read_bytes() != usual


@pytest.mark.parametrize("way", ["launcher", "module"])
@pytest.mark.parametrize(
    ("mpicc", "flags"), [("mpicc.openmpi", "OMPI_CPPFLAGS"), ("mpicc.mpich", "MPICH_CC")]
)
def test_ranks_share_behind_mpis_wrappers(kc, launch, mpicc, flags, way):
    kc.write("m.c", returning("V", "#ifndef V\n#define V 1\n#endif"))
    other = {flags: "gcc -DV=2" if flags == "MPICH_CC" else "-DV=2"}
    got = list(results(kc, launch, way, [mpicc], [rank(0), rank(1), rank(1) | other]))
    assert got == [("built", 1), ("hit", 1), ("built", 2)]


def test_why_names_the_variable_and_no_value_is_stored(kc):
    kc.write("m.c", returning("V"))
    env = {"CC": binary(kc)[0], "TOKEN": "swordfish"}
    module = kc.build("m.c", env=env)
    kc.build("m.c", env=env | {"SITE_LEVEL": 1})
    assert "the variable SITE_LEVEL is set" in kc.cli("why").stdout
    shown = kc.cli("show", "--json", module["key"]).stdout
    assert "TOKEN" in shown
    assert "swordfish" not in shown


def test_waiters_regroup_by_their_variables(kc):
    kc.write("m.c", returning("V"))
    gate = kc.gate(compiler="gcc -DV=$SITE_LEVEL")
    levels = (1, 2, 2, 3, 3)
    waiting = []
    for number, level in enumerate(levels):
        env = rank(number) | {"CC": gate.path, "SITE_LEVEL": level}
        waiting.append(kc.start_build("m.c", env=env))
        gate.wait()
    kc.wait_stats(waiting=len(levels))
    gate.open()
    assert tuple(built(process).value for process in waiting) == levels
    assert len(gate.pids()) == 3


def test_a_script_sees_the_path_that_it_was_run_by(kc, launch):
    kc.write("m.c", returning(1))
    script = kc.script("bin/cc", 'echo "$0"\nexec gcc "$@"')
    for name in ("bin/cc", "./bin/cc", script, "bin/cc"):
        assert launch(name, "-c", "m.c").stdout == f"{name}\n"
