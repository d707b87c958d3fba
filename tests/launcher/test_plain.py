"""A build and a hit leave what the plain command leaves: files, modes, messages and status."""

import shlex
import shutil

import pytest
from launching import KERNEL, PTX, needs_nvcc, tree

SOURCES = {
    "a.c": '#include "inc/a.h"\nint value(void) { return A; }\n',
    "inc/a.h": "#define A 1\n",
    "main.c": "int value(void);\nint main(void) { return value(); }\n",
    "warn.c": "int warn(void) { int unused; return 0; }\n",
    "bad.c": "int bad(void) { return missing; }\n",
    "b.cpp": "template <int N> int twice() { return 2 * N; }\nint b() { return twice<2>(); }\n",
    "c.S": "#define N 3\n.data\n.byte N\n",
    "odd name $x#.c": "int odd;\n",
    "crlf.rsp": "-c\r\n-O2\r\n@inner.rsp\r\n",
    "inner.rsp": '"odd name $x#.c" -o nested.o\n',
    "quoted.rsp": "-c '-DTEXT=\"a b\"' odd\\ name\\ $x#.c -MD -MF quoted.dep -o quoted.o\n",
    "out/keep": "",
    "k.cu": KERNEL,
    "k.ptx": PTX,
    "k.optf": '-I"inc" -arch=sm_90\n-optf inner.optf\n',
    "inner.optf": "--cubin -o optf.cubin\n",
}

CACHED = [
    "gcc -c a.c",
    "gcc -O2 -c a.c -o out/a.o -MD",
    "gcc -c {dir}/a.c -o{dir}/out/a.o -MMD -MP -MF {dir}/out/a.dep -MT {dir}/target",
    "gcc -c a.c main.c -MD",
    "gcc -c a.c -Wp,-MD,.a.d -g",
    "gcc -c 'odd name $x#.c' -MD",
    "gcc -Wall -c warn.c -fdiagnostics-color=always",
    "gcc -S a.c -o -",
    "gcc -E a.c",
    "gcc -MM a.c -o a.mk",
    "gcc -fsyntax-only -Wall warn.c",
    "gcc -c a.c -o /dev/null",
    "gcc -c c.S",
    "gcc a.c main.c",
    "gcc -shared -fPIC a.c -o out/a.so -Wl,-Map=out/a.map,--no-undefined -lm",
    "gcc -c a.c -save-temps -fstack-usage -g -gsplit-dwarf",
    "gcc -c a.c --coverage -frandom-seed=1",
    "gcc -c a.c -pipe -march=native",
    "gcc @crlf.rsp",
    "gcc @quoted.rsp",
    "gcc -x c -c - -o stdin.o",
    "g++ -O1 -c b.cpp",
    "clang -c a.c -MD -g",
    "clang -Wall -shared -fPIC warn.c -o warn.so",
    "clang++ -c b.cpp -emit-llvm",
    "clang @crlf.rsp",
    "sh -c 'cat a.c - > both; chmod 640 both; echo out; echo err >&2'",
    "cp -v a.c out/copy.c",
]
NVIDIA = [
    "nvcc -optf k.optf k.cu",
    "nvcc --fatbin -arch=sm_90 k.ptx",
    "ptxas --gpu-name=sm_90 k.ptx -o out/k.cubin",
]
NVIDIA_SLOW = [
    "nvcc --ptx k.cu -MD",
    "nvcc -gencode=arch=compute_90,code=sm_90 --cubin {dir}/k.cu",
    "nvcc -c k.cu -o k.o --generate-dependencies-with-compile -MF k.o.d",
    "nvcc -dc k.cu -lineinfo -Xcompiler -fPIC -odir out",
    "nvcc -shared -Xcompiler=-fPIC k.cu a.c -o k.so",
    "nvcc -lib k.cu -o libk.a",
]
UNCACHED = {
    "gcc --version": "probe",
    "gcc -v": "probe",
    "gcc -dumpfullversion": "probe",
    "gcc": "probe",
    "clang -print-search-dirs": "probe",
    "gcc -c bad.c": "failed",
    "gcc -c a.c bad.c -MD": "failed",
    "gcc -c absent.c": "failed",
    "gcc @absent.rsp": "failed",
    "gcc main.c -lmissing": "failed",
    "gcc -S a.c -o /dev/stdout": "special_file",
    "clang -fmodules -c a.c": "unsupported",
    "cat absent": "failed",
    "sh -c 'echo more >> a.c'": "side_effect",
    "unlink a.c": "side_effect",
    "mkdir new": "side_effect",
}

# These hold the name of a temporary file, so two plain runs differ too.
VARYING = {"out/a.map", "k.o", "out/k.o", "k.so", "libk.a"}


def run_thrice(launch, line):
    """Plainly and twice through the launcher, each in a fresh copy of one folder."""
    world = launch.world
    argv = shlex.split(line.format(dir=world.dir))
    runs = []
    for run in (world.run, launch, launch):
        shutil.rmtree(world.dir)
        for name, text in SOURCES.items():
            world.write(name, text)
        with (world.dir / "warn.c").open() as stdin:
            done = run(*argv, status=None, stdin=stdin, text=False, umask=0o027)
        done.files = tree(world.dir)
        runs.append(done)
    return runs


def seen(done):
    files = {n: (mode, n in VARYING or data) for n, (mode, data) in done.files.items()}
    return done.returncode, done.stdout, done.stderr, files


@pytest.mark.parametrize(
    "line",
    CACHED
    + [pytest.param(line, marks=needs_nvcc) for line in NVIDIA]
    + [pytest.param(line, marks=[needs_nvcc, pytest.mark.slow]) for line in NVIDIA_SLOW],
)
def test_a_build_and_a_hit_equal_the_plain_command(launch, line):
    plain, cold, warm = run_thrice(launch, line)
    assert plain.returncode == 0, plain.stderr
    assert seen(cold) == seen(plain)
    assert seen(warm) == seen(plain)
    assert warm.files == cold.files
    assert (cold.outcome, warm.outcome) == ("built", "hit")
    assert not list(launch.world.tmp.iterdir())


@pytest.mark.parametrize(("line", "outcome"), UNCACHED.items())
def test_what_is_not_cached_equals_the_plain_command_and_is_counted(launch, line, outcome):
    plain, *others = run_thrice(launch, line)
    for other in others:
        assert seen(other) == seen(plain)
        assert other.outcome == outcome
    assert launch.world.stats()["entries"] == 0


@pytest.mark.parametrize("typed", ["./tools/named", "tools/named", "named"])
def test_a_script_that_runs_unchanged_sees_its_name_as_typed(launch, typed):
    launch.world.script("tools/named", 'echo "$0"')
    env = {"PATH": "tools:/usr/bin:/bin", "KERNCACHE_DISABLE": 1}
    plain = launch.world.run("/usr/bin/env", typed, env=env)
    assert launch(typed, env=env).stdout == plain.stdout


def test_a_wrapper_gets_the_name_of_a_response_file_and_not_its_words(kc, launch):
    wrapper = kc.script("tools/gcc", 'echo "$@"; exec /usr/bin/gcc "$@"')
    kc.write("a.c", "int a;")
    kc.write("flags", "-O2")
    runs = [launch(wrapper, "@flags", "-c", "a.c") for _ in range(2)]
    assert [(run.outcome, run.stdout) for run in runs] == [
        ("built", "@flags -c a.c\n"),
        ("hit", "@flags -c a.c\n"),
    ]
