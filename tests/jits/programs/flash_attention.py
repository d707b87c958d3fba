"""Compiles FlashAttention-4's four kernels for an H100, which need not be there."""

import os

os.environ |= {"FLASH_ATTENTION_ARCH": "sm_90", "FLASH_ATTENTION_NUM_SMS": "132"}

import torch
from cutlass import cute
from flash_attn.cute import interface
from torch._subclasses.fake_tensor import FakeTensorMode


def compile_attention():
    """Returns the compiled functions of the forward and the backward pass."""
    functions, real = [], cute.compile

    def noting(*args, **kwargs):
        functions.append(real(*args, **kwargs))
        return functions[-1]

    cute.compile = noting
    with FakeTensorMode():
        q, k, v = torch.empty(3, 2, 1024, 8, 128, dtype=torch.bfloat16, device="cuda").unbind()
        out, lse, *_ = interface._flash_attn_fwd(q, k, v, causal=True, return_lse=True)
        interface._flash_attn_bwd(q, k, v, out, torch.empty_like(out), lse, causal=True)
    cute.compile = real
    return functions
