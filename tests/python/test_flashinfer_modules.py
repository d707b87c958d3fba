"""FlashInfer's JIT modules. Only the group `slow` installs FlashInfer."""

import sys
from importlib.util import find_spec

import pytest
from harness import KERNCACHE

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not find_spec("flashinfer"), reason="FlashInfer is not installed"),
]

PROGRAM = """
import ctypes, pathlib, shutil
from flashinfer.jit import gen_jit_spec

here = pathlib.Path.cwd()
spec = gen_jit_spec("answer", [here / "answer.cpp"], extra_cflags=[f"-isystem{here}/package"])
for answer in (1, 2):
    (here / "package/answer.h").write_text(f"#define ANSWER {answer}")
    spec.build()
    print(ctypes.CDLL(shutil.copy(spec.jit_library_path, f"./copy{answer}.so")).value())
"""


def test_without_a_home_a_module_is_built_and_follows_a_system_header(kc):
    kc.write("answer.cpp", '#include <answer.h>\nextern "C" int value() { return ANSWER; }\n')
    kc.write("package/answer.h", "")
    env = {
        "HOME": "/proc/self/fdinfo",  # in which not even root can write
        "FLASHINFER_CUDA_ARCH_LIST": "9.0",
    }
    done = kc.run(KERNCACHE, "run", "--", sys.executable, "-c", PROGRAM, env=env)
    assert done.stdout.split() == ["1", "2"]
    assert done.stderr.count("FlashInfer cannot write to") == 1
