"""Jobs of bench_gains.py that no other benchmark has."""

import sys


def model():
    import torch

    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(128, 4, 256, dropout=0.0, batch_first=True)
    torch.compile(layer)(torch.randn(4, 32, 128)).sum().backward()


def extension():
    import torch
    from torch.utils.cpp_extension import load_inline

    source = "at::Tensor twice(at::Tensor x) { return x + x; }"
    assert load_inline("twice", source, functions="twice").twice(torch.ones(1)).item() == 2


globals()[sys.argv[1]]()
