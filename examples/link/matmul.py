"""C = A @ B, for row-major A and B of float16 and C of float32. The constants come last."""

import triton
import triton.language as tl


@triton.jit
def matmul(C, A, B, M, N, K, BLOCK: tl.constexpr):
    rows = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[:, None]
    columns = tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)[None, :]
    step = tl.arange(0, BLOCK)
    total = tl.zeros((BLOCK, BLOCK), tl.float32)
    for k in range(0, K, BLOCK):
        across, down = k + step[None, :], k + step[:, None]
        a = tl.load(A + rows * K + across, (rows < M) & (across < K), 0.0)
        b = tl.load(B + down * N + columns, (down < K) & (columns < N), 0.0)
        total += tl.dot(a, b)
    tl.store(C + rows * N + columns, total, (rows < M) & (columns < N))
