"""`kerncache run` catches every compiler that a job starts, and changes nothing else."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from harness import BUILD, KERNCACHE, NVCC, cuda_toolkit, returning, value_of
from launching import KERNEL, LINKS, PRELOAD, PTX, needs_nvcc

GCC = shutil.which("gcc", path="/usr/bin")
PRINT_ENVIRONMENT = "import os; print(*sorted(f'{k}={v}' for k, v in os.environ.items()), sep='|')"


def twice(launch, *argv, output="a.o", **options):
    """What the cache did for two runs of a job, apart from probes."""
    grew = []
    for _ in range(2):
        done = launch("run", "--", *argv, **options)
        assert done.stderr == ""
        (launch.world.dir / output).unlink()
        grew.append({name: count for name, count in done.grew.items() if name != "probe"})
    return grew


BUILT_THEN_HIT = [{"built": 1}, {"hit": 1}]
JOBS = {
    "the job itself": ["gcc", "-c", "a.c"],
    "a path": ["sh", "-c", f"{GCC} -c a.c"],
    "clang": ["bash", "-c", "clang -c a.c; true"],
    "a variable": ["sh", "-c", '"$CC" -c a.c'],
    "make": ["make", "-s", "a.o"],
    "ninja": ["ninja"],
    "subprocess": [sys.executable, "-c", "import subprocess; subprocess.run(['cc', '-c', 'a.c'])"],
    "a later PATH": ["sh", "-c", "PATH=$PWD/conda/bin:$PATH; x86_64-conda-linux-gnu-cc -c a.c"],
    "a script": ["./wrapper", "-c", "a.c"],
    "an empty environment": ["env", "-i", "PATH=/usr/bin", "gcc", "-c", "a.c"],
    "another LD_PRELOAD": ["sh", "-c", "LD_PRELOAD=libm.so.6 sh -c 'gcc -c a.c'"],
    "the folder of links": ["sh", "-c", f"PATH={LINKS}:$PATH; gcc -c a.c"],
    "the launcher": ["sh", "-c", f"{KERNCACHE} gcc -c a.c"],
    "run within run": [KERNCACHE, "run", "sh", "-c", "gcc -c a.c"],
}


@pytest.mark.parametrize("job", JOBS.values(), ids=JOBS)
def test_a_compiler_is_cached_however_it_was_found(kc, launch, job):
    kc.write("a.c", "int a;")
    kc.write("build.ninja", f"rule cc\n  command = {GCC} -c $in -o $out\nbuild a.o: cc a.c\n")
    kc.script("wrapper", 'exec gcc -O1 "$@"')
    (kc.dir / "conda/bin").mkdir(parents=True)
    (kc.dir / "conda/bin/x86_64-conda-linux-gnu-cc").symlink_to(GCC)
    assert twice(launch, *job) == BUILT_THEN_HIT


CALLS = "execl execle execlp execv execve execvp execvpe posix_spawn posix_spawnp popen system"


def test_each_way_to_start_a_program_in_c_is_caught(kc, launch, c_program):
    kc.write("a.c", "int a;")
    launch("gcc", "-c", "a.c")
    outcomes = {call: launch("run", c_program("starter"), call).grew for call in CALLS.split()}
    assert outcomes == {call: {"hit": 1} for call in CALLS.split()}


def test_a_compiler_that_a_static_program_starts_is_caught(kc, launch):
    kc.write("a.c", "int a;")
    kc.run("gcc", "-D_GNU_SOURCE", "-static", Path(__file__).with_name("starter.c"), "-o", "static")
    assert twice(launch, "./static", "execv") == BUILT_THEN_HIT


@needs_nvcc
def test_nvcc_and_ptxas_are_caught_once_each(kc, launch):
    kc.write("k.cu", KERNEL)
    kc.write("k.ptx", PTX)
    ptxas = cuda_toolkit() / "bin/ptxas"
    for line in (f"{NVCC} --cubin k.cu", f"{ptxas} --gpu-name=sm_90 k.ptx -o k.cubin"):
        assert twice(launch, "sh", "-c", line, output="k.cubin") == BUILT_THEN_HIT


def test_a_compiler_behind_ccache_is_cached(kc, launch):
    kc.write("m.c", returning(7))
    grew = []
    for folder in ("one", "other"):
        line = "ccache gcc -fPIC -c m.c -o m.o"
        grew.append(launch("run", "sh", "-c", line, env={"CCACHE_DIR": kc.dir / folder}).grew)
        kc.run("gcc", "-shared", "m.o", "-o", "m.so")
        assert value_of(kc.dir / "m.so") == 7
        (kc.dir / "m.o").unlink()
    assert grew == [{"built": 1, "probe": 1}, {"hit": 1, "probe": 1}]


def test_a_program_that_only_ends_in_cc_is_left_alone(kc, launch):
    shutil.copy("/bin/cat", kc.dir / "show-cc")
    done = launch("run", "./show-cc", kc.write("a.c", "int a;"))
    assert (done.stdout, done.grew) == ("int a;", {})


def test_enable_catches_the_compilers_of_a_running_python(kc, launch):
    kc.write("a.c", "int a;")
    code = f"""if 1:
        import kerncache, os, subprocess
        kerncache.enable()
        assert "CC" not in os.environ
        subprocess.run(["{GCC}", "-c", "a.c"], check=True)
        assert os.system("gcc -c a.c") == 0
    """
    env = {"PYTHONPATH": BUILD / "libexec/kerncache/python"}
    assert launch.watch(sys.executable, "-c", code, env=env).grew == {"hit": 1, "built": 1}


def test_the_output_of_env_works_in_the_shell_that_reads_it(kc, launch):
    kc.write("a.c", "int a;")
    script = f'eval "$({KERNCACHE} env)"; gcc -c a.c; $CC -c a.c'
    assert launch.watch("sh", "-c", script).grew == {"hit": 1, "built": 1}


def variables(world, *prefix, **options):
    """What a Python sees."""
    printed = world.run(*prefix, sys.executable, "-c", PRINT_ENVIRONMENT, **options).stdout
    return dict(item.split("=", 1) for item in printed.strip().split("|"))


@pytest.mark.parametrize("chosen", [{}, {"CC": "clang", "NVCC": "/no/nvcc"}])
@pytest.mark.parametrize("through", [[], ["sh", "-c", '"$@"; true', "sh"]])
def test_a_program_sees_only_the_compiler_variables_of_its_user(kc, chosen, through):
    plain = variables(kc, *through, env=chosen)
    ours = variables(kc, KERNCACHE, "run", *through, env=chosen)
    added = {"KERNCACHE_PYTHON", "KERNCACHE_SHELL_VARIABLES", "LD_PRELOAD", "PYTHONPATH"}
    added.add("KERNCACHE_JOURNAL")
    assert {name: value for name, value in ours.items() if name not in added} == plain


def test_a_script_that_exports_the_usual_compiler_is_heard(kc):
    assert variables(kc, KERNCACHE, "run", "sh", "-c", 'CC=gcc "$@"', "sh")["CC"] == "gcc"


@pytest.mark.parametrize(
    "text", ['echo "${CC:-clang}"', 'if test -z "$CC"; then CC=clang; fi; echo "$CC"']
)
def test_a_script_keeps_its_own_default_compiler(kc, text):
    assert kc.cli("run", kc.script("choose", text)).stdout == "clang\n"
    assert kc.cli("run", "bash", "-c", text).stdout == "clang\n"


@pytest.mark.parametrize("shell", ["sh", "bash", "zsh", "fish"])
def test_a_shell_that_python_starts_has_the_variables(kc, shell):
    code = f"import subprocess; subprocess.run(['{shell}', '-c', '$CC --version; $CXX --version'])"
    assert kc.cli("run", sys.executable, "-c", code).stdout.count("Free Software") == 2


def test_cmake_writes_the_same_files_and_ninja_rebuilds_nothing(kc, launch):
    kc.write("a.c", "int a;")
    kc.write("CMakeLists.txt", "cmake_minimum_required(VERSION 3.20)\nproject(a C)\n")
    with (kc.dir / "CMakeLists.txt").open("a") as lists:
        print("add_library(a a.c)", file=lists)
    written = []
    for prefix in ([], [KERNCACHE, "run"]):
        shutil.rmtree(kc.dir / "out", ignore_errors=True)
        kc.run(*prefix, "sh", "-c", "cmake -B out -G Ninja && ninja -C out")
        names = ("CMakeCache.txt", "build.ninja", "CMakeFiles/rules.ninja", "liba.a")
        written.append([(kc.dir / "out" / name).read_bytes() for name in names])
    assert written[0] == written[1]
    assert "no work to do" in kc.run("ninja", "-C", "out").stdout


HARMED = {
    "address": ["gcc", "-fsanitize=address"],
    "thread": ["gcc", "-fsanitize=thread"],
    "static": ["gcc", "-static"],
    "musl": ["musl-gcc"],
    "32-bit": ["gcc", "-m32"],
}


@pytest.mark.parametrize("compiler", HARMED.values(), ids=HARMED)
def test_an_unusual_program_runs_as_it_does_alone(kc, compiler):
    if "-m32" in compiler and os.uname().machine != "x86_64":
        pytest.skip("no 32-bit programs on this architecture")
    kc.write("p.c", '#include <stdio.h>\nint main(void) { puts("ran"); return 3; }')
    kc.run(*compiler, "p.c", "-o", "p")
    python = [sys.executable, "-c", "import subprocess as s; exit(s.run(['./p']).returncode)"]
    for job in (["./p"], ["sh", "-c", "./p; exit"], python):
        # Older ThreadSanitizers cannot cope with the address randomisation of newer kernels.
        argv = ["setarch", "-R", KERNCACHE, "run", *job]
        done = kc.run(*argv, status=3, env={"ASAN_OPTIONS": None})
        assert (done.stdout, done.stderr) == ("ran\n", "")


def test_a_users_preloaded_library_stays_first_and_still_sees_each_exec(kc):
    kc.write(
        "own.c",
        """#include <dlfcn.h>
        #include <unistd.h>
        int execve(const char *path, char *const *argv, char *const *environment) {
            write(1, "seen ", 5);
            return ((typeof(execve) *)dlsym(RTLD_NEXT, "execve"))(path, argv, environment);
        }""",
    )
    kc.run("gcc", "-D_GNU_SOURCE", "-shared", "-fPIC", "own.c", "-o", "own.so")
    own = kc.dir / "own.so"
    done = kc.cli("run", "sh", "-c", "printenv LD_PRELOAD", env={"LD_PRELOAD": own})
    assert done.stdout == f"seen {own}:{PRELOAD}\n"


def test_a_job_outlives_its_cache_folder(world):
    world.on_demand()
    world.write("m.c", returning(5))
    script = f"$CC -c m.c && rm -r {world.home}/.cache && $CC -shared m.c -o m.so && gcc -c m.c"
    assert world.cli("run", "sh", "-c", script).stderr == ""
    assert value_of(world.dir / "m.so") == 5


def test_a_job_outlives_the_installation(kc):
    prefix = kc.dir / "prefix"
    for part in ("bin", "libexec"):
        shutil.copytree(BUILD / part, prefix / part, symlinks=True)
    kc.write("m.c", returning(5))
    script = f"rm -r {prefix}; gcc -shared m.c -o m.so"
    assert kc.run(prefix / "bin/kerncache", "run", "sh", "-c", script).stderr == ""
    assert value_of(kc.dir / "m.so") == 5


@pytest.mark.parametrize(
    ("limit", "chosen", "jobs"), [(40, None, "2"), (9, None, "1"), (40, 7, "7")]
)
def test_a_low_limit_on_processes_bounds_the_frameworks_builds(world, limit, chosen, jobs):
    argv = ["prlimit", f"--nproc={limit}", KERNCACHE, "run", "printenv", "MAX_JOBS"]
    assert world.run(*argv, env={"MAX_JOBS": chosen}).stdout == f"{jobs}\n"


def test_disabled_it_leaves_no_trace(world):
    world.on_demand()
    off = {"KERNCACHE_DISABLE": 1, "KERNCACHE_VERBOSE": 1}
    assert variables(world, KERNCACHE, "run", env=off) == variables(world, env=off)
    assert world.cli("env", env=off).stdout == ""
    world.write("a.c", "int a;")
    assert world.cli("run", "sh", "-c", "gcc -c a.c", env=off).stderr == ""
    assert [*world.home.iterdir(), *world.tmp.iterdir()] == []


@pytest.mark.parametrize("setting", [{"KERNCACHE_VERBOSE": 1}, {"KERNCACHE_TIMEOUT": "soon"}])
def test_our_messages_stay_out_of_what_a_job_captures(kc, setting):
    kc.write("a.c", "int a;")
    script = 'said=$(g++ -v 2>&1; $CXX -v 2>&1; gcc -c a.c 2>&1) || exit; echo "$said"'
    plain = kc.run("sh", "-c", script, env={"CXX": shutil.which("g++")}).stdout
    ours = kc.cli("run", "sh", "-c", script, env=setting | {"PATH": os.environ["PATH"]}).stdout
    assert "kerncache" not in ours
    assert ours == plain


@pytest.mark.parametrize("name", ["KERNCACHE_TIMEOUT", "KERNCACHE_RELOCATE"])
def test_a_wrong_setting_is_named_once_and_the_job_goes_on(kc, name):
    kc.write("m.c", returning(4))
    done = kc.cli("run", "sh", "-c", "gcc -c m.c && gcc -shared m.c -o m.so", env={name: "soon"})
    assert done.stderr.count("\n") == 1 and name in done.stderr
    assert value_of(kc.dir / "m.so") == 4


def test_verbose_speaks_on_the_jobs_own_standard_error(kc):
    kc.write("a.c", "int a;")
    done = kc.cli("run", "sh", "-c", "gcc -c a.c; gcc -c a.c", env={"KERNCACHE_VERBOSE": 1})
    assert done.stderr == "kerncache: gcc: built\nkerncache: gcc: hit\n"


def test_failures_are_those_of_the_plain_job(kc):
    kc.write("bad.c", "int bad = missing;")
    kc.write("tools/gcc", "not executable")
    script = "gcc -c bad.c; echo $?; tools/gcc; echo $?; no-such-gcc; echo $?"
    plain, ours = kc.run("sh", "-c", script), kc.cli("run", "sh", "-c", script)
    assert (ours.stdout, ours.stderr) == (plain.stdout, plain.stderr)
    assert plain.stdout == "1\n126\n127\n"
