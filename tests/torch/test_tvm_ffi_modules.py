"""tvm-ffi's JIT modules."""

import sys

import pytest
from harness import KERNCACHE

pytestmark = pytest.mark.torch

PROGRAM = """
import ctypes, os, pathlib, shutil, sys

sys.modules["torch"] = None  # tvm-ffi works without it, and starts sooner
import tvm_ffi.cpp

for answer in (1, 2):
    pathlib.Path("package/answer.h").write_text(f"#define ANSWER {answer}")
    flags = ["-isystem" + os.path.abspath("package")]
    path = tvm_ffi.cpp.build("answer", sources=["answer.cpp"], extra_cflags=flags)
    print(ctypes.CDLL(shutil.copy(path, f"./copy{answer}.so")).value())
"""


def test_without_a_home_a_module_is_built_and_follows_a_system_header(kc):
    kc.write("answer.cpp", '#include <answer.h>\nextern "C" int value() { return ANSWER; }\n')
    kc.write("package/answer.h", "")
    env = {"HOME": "/proc/self/fdinfo"}  # in which not even root can write
    done = kc.run(KERNCACHE, "run", "--", sys.executable, "-c", PROGRAM, env=env)
    assert done.stdout.split() == ["1", "2"]
    assert done.stderr.count("kerncache: ") == done.stderr.count("tvm-ffi cannot write to") == 1
