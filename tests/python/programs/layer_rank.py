"""One rank that trains a transformer layer for a step under torch.compile, and checks it.

Each Triton compile, in any process, adds a line to ptxas.log in the working folder.
"""

import json
import os
import time
from pathlib import Path

import torch
import triton

os.environ["REAL_PTXAS"] = triton.knobs.nvidia.ptxas.path
os.environ["PTXAS_LOG"] = os.path.abspath("ptxas.log")
for variable in ("TRITON_PTXAS_PATH", "TRITON_PTXAS_BLACKWELL_PATH"):
    os.environ[variable] = str(Path(__file__).absolute().with_name("counting-ptxas"))

torch.manual_seed(0)
layer = torch.nn.TransformerEncoderLayer(
    512, 8, 2048, dropout=0.0, activation="gelu", batch_first=True, norm_first=True, device="cuda"
)
tokens = torch.randn(8, 128, 512, device="cuda")


def step(model):
    layer.zero_grad()
    out = model(tokens)
    out.square().mean().backward()
    return [out.detach(), *(parameter.grad.clone() for parameter in layer.parameters())]


eager = step(layer)
started = time.perf_counter()
compiled = step(torch.compile(layer))
seconds = time.perf_counter() - started
torch.testing.assert_close(compiled[0], eager[0], atol=1e-4, rtol=1e-3)
torch.testing.assert_close(compiled[1:], eager[1:], atol=1e-6, rtol=1e-2)
print(json.dumps({"seconds": seconds, "matches_eager": True}) + "\n", end="")
