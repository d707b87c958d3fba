"""A lone process compiles for itself on a miss, while the stored build runs beside it."""

import subprocess
import sys

import pytest
from harness import KERNCACHE

START = """
import hashlib, json, os, sys
from cupy_without_gpu import compile_module, compiler
from kerncache.adapters import _overlap

_overlap._MARKED_BYTE += int(os.environ["TEST"]) << 32  # apart from other tests' processes
_overlap._mark = None
_overlap.announce()
_overlap.has_idle_core = lambda: True
calls, compile_program = [], compiler.nvrtc.compileProgram
compiler.nvrtc.compileProgram = lambda *call: calls.append(1) or compile_program(*call)

def say(*items): print(json.dumps(items), flush=True)
def kernel(number):
    calls.clear()
    source = f"template <class T> __global__ void k(T *x) {{ *x = {number}; }}"
    module = compile_module(source, name_expressions=["k<int>"])
    say(len(calls), hashlib.sha256(module.cubin.rstrip(bytes(1))).hexdigest(), module.mapping)
"""


@pytest.fixture
def run(jobs, kc):
    """What a job said: for each kernel, how often the process itself compiled, and the result."""
    jobs.env |= {"TEST": kc.daemon.pid, "WORLD_SIZE": None}
    return lambda text, **variables: jobs.run(START + text, **variables)


def test_it_gets_the_same_kernels_and_all_are_stored_when_it_ends(run, jobs):
    cold = run("for number in range(6): kernel(number)")
    assert jobs.builds == 6 + 1
    warm = run("for number in range(6): kernel(number)")
    assert [(1, *rest) for _, *rest in warm] == list(map(tuple, cold))
    assert (jobs.builds, {own for own, *_ in warm}) == (0, {0})


def test_it_does_not_wait_for_a_full_pool(run, jobs, kc):
    kc.restart("--jobs", "1")
    run("kernel(0)")
    gate = kc.gate()
    for number in range(4):  # also takes the express places
        kc.start_build("--compiler", gate.path, kc.write(f"{number}.c", ""))
    gate.wait()
    job = jobs.start(START + "kernel(1)")
    assert job.stdout.readline().startswith("[1, ")
    gate.open()
    jobs.finish(job)
    assert run("kernel(1)")[0][0] == 0


def test_an_error_is_still_cupys(run):
    text = "try: kernel('?')\nexcept compiler.CompileException as error: say(error.name[-9:])"
    assert run(text) == [[".cubin.cu"]]


def test_in_company_it_waits_for_the_one_build(run, jobs, kc):
    assert run("kernel(1)", WORLD_SIZE=2)[0][0] == 0
    forked = "if os.fork(): os.wait()\nelse: kernel(2); os._exit(0)"
    assert run(forked)[0][0] == 0
    waiting = kc.write("other.py", START + "say(); sys.stdin.read()")
    command = [KERNCACHE, "run", "--", sys.executable, waiting]
    other = kc.spawn(*command, env=jobs.env, stdin=subprocess.PIPE)
    assert other.stdout.readline()
    assert run("kernel(3)")[0][0] == 0
    other.communicate()
    assert run("kernel(4)")[0][0] == 1


def test_one_core_is_not_idle(jobs):
    job = """
        import os
        from kerncache.adapters import _overlap
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        print(int(_overlap.has_idle_core()))
    """
    assert jobs.run(job) == [0]
