"""The NVRTC compile of torch.cuda._compile_kernel(), up to the point where it needs a GPU."""

import pytest

pytestmark = pytest.mark.torch

START = """
import hashlib, os, sysconfig
import torch.utils.cpp_extension
from torch.cuda import _utils

torch.utils.cpp_extension.CUDA_HOME = sysconfig.get_path("purelib") + "/nvidia/cu13"
SOURCE = '#include "n.h"\\ntemplate <class T> __global__ void k(T *x) { *x = N + M; }'
INCLUDE = os.path.dirname(os.environ["REPORT"])

def compile(source=SOURCE, name="k<int>", gpu="90", options=("-DM=1",)):
    try:
        cubin, lowered = _utils._nvrtc_compile(source, name, gpu, [INCLUDE], list(options))
        return hashlib.sha256(cubin).hexdigest(), lowered
    except RuntimeError as error:
        return str(error)

def compare(**change):
    ours, adapted = compile(**change), _utils._get_nvrtc_library
    _utils._get_nvrtc_library = adapted.__wrapped__
    assert ours == compile(**change)
    _utils._get_nvrtc_library = adapted
    say(ours)
"""
EACH_INPUT = f"""{START}
compare()
compare(source=SOURCE.replace("+", "-"))
compare(name="k<float>")
compare(gpu="80")
compare(options=["-DM=2"])
"""


def test_each_kernel_is_compiled_once_and_is_what_pytorch_gives(job, kc):
    for number, builds in ((1, 5), (1, 5), (2, 10)):
        done = job(EACH_INPUT, files={"n.h": f"#define N {number}"}, WORLD_SIZE=2)
        assert (len(done.said), done.warnings) == (5, [])
        assert kc.stats()["builds"] == builds


def test_errors_are_pytorchs_and_what_cannot_be_replayed_runs_unchanged(job, kc):
    text = f"""{START}
compare(source="nonsense;")
compile(options=["-DM=1", f"--time={{INCLUDE}}/times.csv"])
os.remove(INCLUDE + "/times.csv")
"""
    done = job(text, files={"n.h": "#define N 1"}, WORLD_SIZE=2)
    assert "Kernel compilation failed" in str(done.said)
    assert (kc.stats()["builds"], done.warnings) == (1, [])
