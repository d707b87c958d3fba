"""The adapter for cuda.core, beside cuda.core alone, and Numba-CUDA on top of it."""

START = """
import hashlib, io, json
import cuda.core._program
from cuda.bindings import nvrtc
from cuda.core import Program, ProgramOptions

cuda.core._program.driver_version = lambda: (99, 0, 0)
SOURCE = '#include "n.h"\\ntemplate <class T> __global__ void k(T *x) { int unused; *x = N; }'

def say(*items): print(json.dumps(items, default=repr))
def program(source=SOURCE, **options):
    return Program(source, "c++", ProgramOptions(**{"arch": "sm_90"} | options))
def show(program, target="cubin", names=("k<int>",)):
    log = io.StringIO()
    made = program.compile(target, names, log)
    digest = hashlib.sha256(made.code).hexdigest()
    say(digest, made.name, made.code_type, made.symbol_mapping, log.getvalue(), repr(program))
"""


def compare(jobs, job, builds, header="#define N 1"):
    jobs.node.write("n.h", header)
    stock = jobs.run(START + job, stock=True)
    assert stock and jobs.run(START + job) == stock
    assert (jobs.builds, jobs.errors) == (builds, "")


def test_each_target_and_each_input_is_compiled_once_and_is_what_stock_gives(jobs):
    job = """
show(program())
show(program(arch="compute_90"), "ptx")
show(program(link_time_optimization=True), "ltoir")
show(program(SOURCE.replace("= N", "= -N")))
show(program(name="other.cu", lineinfo=True))
show(program(define_macro="unused=idle"))
show(program(), names=["k<float>"])
"""
    compare(jobs, job, builds=7)
    compare(jobs, job, builds=0)
    compare(jobs, job, builds=7, header="#define N 2")


def test_errors_and_the_programs_handle_are_stocks(jobs):
    job = """
try: program("nonsense;").compile("cubin")
except Exception as error: say(type(error), str(error))
after = program()
show(after)
say(nvrtc.nvrtcGetPTXSize(after.handle))
before = program()
nvrtc.nvrtcAddNameExpression(before.handle, b"k<char>")
show(before)
closed = program()
closed.close()
try: closed.compile("cubin")
except Exception as error: say(type(error), str(error))
"""
    compare(jobs, job, builds=2)


def test_what_cannot_be_replayed_runs_unchanged(jobs):
    job = """
import os
program(time="times.csv").compile("cubin")
os.remove("times.csv")
say(program(debug=True).compile("cubin").name.endswith(".cu"))
"""
    compare(jobs, job, builds=0)


def test_numba_cuda_compiles_its_c_sources_through_the_cache(jobs):
    job = """
from numba.cuda.cudadrv import nvrtc
source = '#include <cuda_fp16.h>\\nextern "C" __device__ float f(__half x) { return x; }'
say(hashlib.sha256(nvrtc.compile(source, "f.cu", (9, 0))[0].code).hexdigest())
"""
    compare(jobs, job, builds=1)
    assert jobs.run(START + job) and (jobs.builds, jobs.hits) == (0, 1)


def test_another_cuda_core_is_left_alone_after_one_warning(jobs, kc):
    kc.write("cuda/__init__.py", "")
    kc.write("cuda/core.py", "Program = int")
    job = "import sys; sys.modules.pop('cuda', 0); from cuda.core import Program; print(Program(1))"
    assert jobs.run(job, KERNCACHE_STRICT=None) == [1]
    [warning] = jobs.errors.splitlines()
    assert warning.startswith("kerncache: this cuda.core has no")
