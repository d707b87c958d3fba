"""The adapter for CuPy, beside CuPy alone."""

START = """
import hashlib, io, json, os
from cupy_without_gpu import compile_module, compiler, elementwise
def say(*items): print(json.dumps(items))
def digest(code): return hashlib.sha256(code.rstrip(bytes(1))).hexdigest()
"""
KERNELS = f"""{START}
say(digest(compile_module(elementwise("twice", "x *= 2")).cubin))
log = io.StringIO()
source = "template <class T> __global__ void k(T *x) {{ int unused; *x = 1; }}"
module = compile_module(source, name_expressions=("k<int>", "k<float>"), log_stream=log)
say(digest(module.cubin), module.mapping, log.getvalue().partition(".cu(")[2])
say(len(compile_module('extern "C" __device__ int f() {{ return 1; }}', to_ltoir=True)) > 1000)
"""
WITH_HEADER = f"""{START}
source = '#include "n.h"\\nextern "C" __global__ void k(int *x) {{ *x = N; }}'
say(digest(compile_module(source, ["-I" + os.path.abspath("include")]).cubin))
"""


def folder_of(jobs):
    return list(jobs.folder.glob(f"home{jobs.count}/.cupy/kernel_cache/*"))


def test_a_fresh_container_compiles_nothing_and_gets_what_cupy_would(jobs):
    stock = jobs.run(KERNELS, stock=True)
    assert "unused" in stock[1][2]
    assert jobs.run(KERNELS) == stock
    assert jobs.builds == 5  # CuPy also compiles an empty source for each set of options
    assert jobs.run(KERNELS) == stock
    assert (jobs.builds, jobs.hits, jobs.errors) == (0, 5, "")


def test_eight_cold_processes_compile_each_kernel_once(jobs):
    job = f"""{START}
for i in range(3):
    say(digest(compile_module(elementwise("k", f"x += {{i}}")).cubin))
"""
    started = [jobs.start(job, RANK=rank) for rank in range(8)]
    first, *others = map(jobs.finish, started)
    assert others == [first] * 7
    assert jobs.node.stats()["builds"] == 3 + 1


def test_a_changed_header_is_seen_although_cupys_own_folder_misses_it(jobs, kc):
    def run(number, **options):
        kc.write("include/n.h", f"#define N {number}")
        kc.write("n.h", "#error CuPy does not search the working folder")
        return jobs.run(WITH_HEADER, **options)

    folder = kc.dir / "kept"
    first = run(1, stock=True, CUPY_CACHE_DIR=folder)
    assert run(2, stock=True, CUPY_CACHE_DIR=folder) == first
    assert run(1, CUPY_CACHE_DIR=folder) == first
    assert run(2, CUPY_CACHE_DIR=folder) == run(2, stock=True) != first


def test_the_source_the_options_the_names_and_the_gpu_are_in_the_key(jobs):
    job = f"""{START}
source = "template <int n> __global__ void k(int *x) {{ *x = n + N; }}"
call = dict(source=source, options=["-DN=1"], name_expressions=("k<1>",))
for change in ({{}}, dict(source=source.replace("+", "-")), dict(options=["-DN=2"]),
               dict(name_expressions=("k<2>",)), dict(arch="80")):
    say(digest(compile_module(**call | change).cubin))
"""
    said = jobs.run(job)
    assert said == jobs.run(job, stock=True)
    assert len({digest for [digest] in said}) == 5


def test_an_error_is_cupys_own(jobs):
    job = f"""{START}
try: compile_module("nonsense;")
except compiler.CompileException as error:
    message = str(error).replace(os.path.dirname(error.name), "")
    say(message, error.options, error.__context__.status)
"""
    [stock] = jobs.run(job, stock=True)
    assert jobs.run(job) == [stock]
    assert not jobs.errors


def test_what_cannot_be_replayed_keeps_cupys_folder(jobs):
    job = f"{START}\nsay(digest(compile_module(elementwise('k', 'x = 1')).cubin))"
    expected = jobs.run(job, stock=True)
    for variable in ("CUPY_NVRTC_USE_PCH", "CUPY_CACHE_SAVE_CUDA_SOURCE"):
        assert jobs.run(job, **{variable: 1}) == expected
        assert folder_of(jobs) and not jobs.errors
    assert jobs.node.stats()["builds"] == 1  # the empty source


def test_without_a_daemon_cupy_keeps_its_folder_after_one_warning(jobs, kc):
    job = f"{START}\nfor i in range(2): compile_module(f'__device__ int x = {{i}};')"
    jobs.run(job, KERNCACHE_STRICT=None, KERNCACHE_SOCKET=kc.dir / "nobody")
    assert jobs.errors.count("kerncache:") == 1
    assert len(folder_of(jobs)) == 2


def test_another_cupy_is_left_alone_after_one_warning(jobs, kc):
    kc.write("cupy/__init__.py", "")
    kc.write("cupy/cuda/compiler.py", "def _compile_with_cache_cuda(source): return source")
    job = "from cupy.cuda import compiler; print(compiler._compile_with_cache_cuda(1))"
    assert jobs.run(job, KERNCACHE_STRICT=None) == [1]
    [warning] = jobs.errors.splitlines()
    assert warning.startswith("kerncache: this CuPy has no cupy.cuda.compiler.")


def test_the_report_counts_nvrtcs_requests(jobs):
    jobs.run(KERNELS)
    alone = "from kerncache.adapters import _overlap as o; o.is_alone = o.has_idle_core = lambda: 1"
    jobs.run(alone + KERNELS, KERNCACHE_VERBOSE=1)
    (totals,) = jobs.node.report()["compilers"]
    assert (totals["name"], totals["requests"], totals["hits"]) == ("nvrtc", 5, 5)
    assert jobs.errors.count(": hit\n") == 5
    assert totals["saved_ms"] > 0
