"""Small kernels, and a record of what this process compiled."""

import json
import os
import sys

import no_gpu
import triton
import triton.language as tl
from triton.backends.nvidia.compiler import CUDABackend
from triton.compiler import ASTSource

SALT = os.environ["SALT"]  # makes each test's kernels its own

compiled = []  # one item for each compile that was begun, whether it succeeded or not
before_compile = []  # functions to call at that point, which is under the lease

_make_ir, _make_cubin = ASTSource.make_ir, CUDABackend.make_cubin


def _recording_make_ir(self, *args, **kwargs):
    compiled.append(list(self.constants.values()))
    for call in before_compile:
        call()
    return _make_ir(self, *args, **kwargs)


def _signed_make_cubin(self, source, metadata, *args):
    """Makes every compile differ, in its binary and its metadata."""
    metadata["builder"] = os.getpid()
    return _make_cubin(self, source, metadata, *args) + b"%10d" % os.getpid()


ASTSource.make_ir, CUDABackend.make_cubin = _recording_make_ir, _signed_make_cubin


@triton.jit
def fill(out, BLOCK: tl.constexpr, SALT: tl.constexpr):
    tl.static_assert(BLOCK != 2, "two is not a block")
    tl.store(out + tl.arange(0, BLOCK), 1.0)


def compile_fill(block=16, **options):
    return fill.warmup(no_gpu.tensor(), BLOCK=block, SALT=SALT, grid=(1,), **options)


def describe(kernel):
    return {
        "compiles": len(compiled),
        "builders": [kernel.metadata.builder, int(kernel.kernel[-10:])],
        "files": dict(kernel.metadata_group),
    }


def say(value):
    print(json.dumps(value), flush=True)


def pause(name="paused"):
    """Tells the test where this process is, and waits for its word."""
    say(name)
    sys.stdin.readline()


def compile_and_describe():
    return describe(compile_fill())
