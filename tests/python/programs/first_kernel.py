"""Times one process from `import triton` to its first kernel, loaded on the GPU if there is one."""

import contextlib
import json
import sys
import time

with contextlib.suppress(ImportError):
    import torch  # Triton 3.6 would import it on a kernel's first call, GPU or not

if on_gpu := "--no-gpu" not in sys.argv:
    torch.zeros(1, device="cuda")
    assert "triton" not in sys.modules

started = time.perf_counter()
import triton  # noqa: E402
import triton.language as tl  # noqa: E402

imported = time.perf_counter()
if not on_gpu:
    import no_gpu  # noqa: F401


@triton.jit
def add(a, b, out, BLOCK: tl.constexpr):
    at = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    tl.store(out + at, tl.load(a + at) + tl.load(b + at))


hits = []
triton.knobs.compilation.listener = lambda *, cache_hit, **details: hits.append(cache_hit)
add.warmup(*[triton.MockTensor(tl.float32)] * 3, BLOCK=1024, grid=(1,))._init_handles()
seconds = time.perf_counter() - started
print(json.dumps({"seconds": seconds, "import_seconds": imported - started, "hit": all(hits)}))
