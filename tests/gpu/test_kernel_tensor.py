"""Tensor descriptors against the real driver and the real copy engine."""

import collections
import ctypes
import random
import subprocess
from pathlib import Path

import pytest

from kerncache._native import prefix
from kerncache.kernel import TensorDescriptor, TensorError

pytestmark = pytest.mark.gpu
SOURCE = Path(__file__).resolve().parents[2] / "examples/tensor/copy.cu"


@pytest.fixture(scope="module")
def torch():
    import torch

    torch.zeros(1, device="cuda")  # makes a context current
    return torch


@pytest.fixture(scope="module")
def load_tile(torch, tmp_path_factory):
    """The example's kernel: the 16 x 16 floats that a map gives at a row and a column."""
    cubin = tmp_path_factory.mktemp("copy") / "copy.cubin"
    command = ["nvcc", "-arch=native", "-cubin", f"-I{prefix()}/include", SOURCE, "-o", cubin]
    subprocess.run(command, check=True)
    driver, module, kernel = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
    assert driver.cuModuleLoad(ctypes.byref(module), bytes(cubin)) == 0
    assert driver.cuModuleGetFunction(ctypes.byref(kernel), module, b"load_tile") == 0

    def launch(encoded, top, left):
        tile = torch.ones(16, 16, device="cuda")
        values = [ctypes.create_string_buffer(encoded), ctypes.c_void_p(tile.data_ptr())]
        values += [ctypes.c_int(top), ctypes.c_int(left)]
        arguments = (ctypes.c_void_p * 4)(*map(ctypes.addressof, values))
        assert driver.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, arguments, None) == 0
        return tile.cpu()

    return launch


@pytest.mark.parametrize("padding", ["zero", "nan"])
@pytest.mark.parametrize("framework", ["torch", "cupy"])
def test_a_strided_view_is_copied_and_padded(torch, load_tile, framework, padding):
    view = torch.randn(4000, 64, device="cuda")[::2, 4:44]
    base = (
        pytest.importorskip("cupy", reason="needs CuPy").from_dlpack(view)
        if framework == "cupy"
        else view
    )
    tile = load_tile(TensorDescriptor.from_tensor(base, [16, 16], padding).encode(), 1990, 28)
    expected = torch.full((16, 16), torch.nan if padding == "nan" else 0.0)
    expected[:10, :12] = view[1990:, 28:]
    torch.testing.assert_close(tile, expected, rtol=0, atol=0, equal_nan=True)


def test_tf32_rounding_keeps_ten_bits(torch, load_tile):
    matrix = torch.randn(16, 16, device="cuda")
    tile = load_tile(TensorDescriptor.from_tensor(matrix, [16, 16], "zero", True).encode(), 0, 0)
    assert not (tile.view(torch.int32) & 0x1FFF).any()
    torch.testing.assert_close(tile, matrix.cpu(), rtol=2**-11, atol=0)


def test_our_limits_are_the_drivers(torch):
    """What we refuse, the driver would; what we let through, it encodes."""
    driver, chance = ctypes.CDLL("libcuda.so.1"), random.Random(3)
    memory = torch.zeros(1024, dtype=torch.uint8, device="cuda")
    out = ctypes.create_string_buffer(256)
    aligned = ctypes.c_void_p(ctypes.addressof(out) + 127 & ~127)
    types = {
        torch.uint8: 0,
        torch.float8_e5m2: 0,
        torch.float16: 6,
        torch.float32: 7,
        torch.float64: 8,
    }
    verdicts = collections.Counter()
    for _ in range(20_000):
        rank, dtype = chance.randint(1, 5), chance.choice(list(types))
        size, swizzle = dtype.itemsize, chance.choice([0, 0, 0, 32, 64, 128])
        shape = chance.choices([1, 100, 2**32, 2**32 + 1], [9, 9, 3, 1], k=rank)
        strides = chance.choices([0, 16, 4096, 2**40 - 16, 2**40], [5, 5, 5, 5, 1], k=rank - 1)
        block = chance.choices([1, 2, 4, 8, 16, 32, 64, 128, 256, 512], k=rank)
        nan = dtype.is_floating_point and chance.random() < 0.2
        try:
            described = TensorDescriptor(
                memory.view(dtype),
                shape,
                [s // size for s in strides] + [1],
                block,
                "nan" if nan else "zero",
            )
        except TensorError:
            continue
        try:
            verdict = len(described.encode(swizzle)) and "encoded"
        except TensorError as error:
            verdict = error.rule
        wide, narrow = ctypes.c_uint64 * 5, ctypes.c_uint32 * 5
        arrays = (
            wide(*shape[::-1]),
            wide(*strides[::-1]),
            narrow(*block[::-1]),
            narrow(1, 1, 1, 1, 1),
        )
        options = 0, [0, 32, 64, 128].index(swizzle), 2, int(nan)
        address = ctypes.c_void_p(memory.data_ptr())
        refused = driver.cuTensorMapEncodeTiled(
            aligned, types[dtype], rank, address, *arrays, *options
        )
        assert bool(refused) == (verdict != "encoded"), (
            verdict,
            dtype,
            shape,
            strides,
            block,
            swizzle,
        )
        verdicts[verdict] += 1
    assert len(verdicts) >= 7, verdicts
