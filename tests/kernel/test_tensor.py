"""TensorDescriptor: its verdicts against Triton's class, DLPack, and what reaches the driver."""

import collections
import dataclasses
import os
import pickle
import random
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest
from triton.tools.tensor_descriptor import TensorDescriptor as Tritons

from kerncache.kernel import TensorDescriptor, TensorError


@dataclasses.dataclass
class Dtype:
    label: str
    itemsize: int
    is_floating_point: bool

    def __str__(self):
        return f"torch.{self.label}"


@dataclasses.dataclass
class Tensor:
    """As much of a PyTorch tensor as the two classes look at."""

    address: int
    dtype: Dtype

    def data_ptr(self):
        return self.address


class FakeTensor(Tensor):
    pass


DTYPES = [
    Dtype(f"{kind}{bits}", bits // 8, kind == "float")
    for kind, widths in (("int", (8, 16, 32, 64)), ("uint", (8, 32)), ("float", (16, 32, 32, 64)))
    for bits in widths
] + [Dtype("bfloat16", 2, True), Dtype("float8_e4m3fn", 1, True), Dtype("bool", 1, False)]
DTYPES += [Dtype(f"complex{bits}", bits // 8, False) for bits in (32, 64, 128)]
TRITONS_FIELDS = [field.name for field in dataclasses.fields(Tritons)]


def generate(chance):
    """A descriptor's fields, each of which is now and then at or past the edge of a rule."""

    def pick(good, odd):
        return chance.choice(odd if chance.random() < 0.04 else good)

    rank = pick([1, 2, 2, 3, 4, 5], [0, 6])
    aligned, odd = [0, 16, 48, 4096, 2**45, 2**63], [1, 2, 4, 8, 24, -16, -3, 2**63 + 4, 2**64 + 1]
    strides = [pick(aligned, odd) for _ in range(rank)]
    strides[-1:] = [pick([1], [0, 2, 16, -1, 2**64, 2**64 + 1])] * min(rank, 1)
    return [
        pick([Tensor], [FakeTensor])(pick([0, 16, 2**40], [1, 8, 24]), chance.choice(DTYPES)),
        [pick([1, 7, 128, 2**33, 2**63, 2**64], [0, -1, -(2**63)]) for _ in range(rank)],
        strides + pick([[]], [[1]]),
        [pick([1, 2, 16, 32, 1024], [0, -2, 3, 96, 2**20, 2**62, 2**63]) for _ in range(rank)]
        + pick([[]], [[1]]),
        pick(["zero", "zero", "nan"], ["NaN", "", None]),
        chance.random() < 0.15,
    ][: len(TRITONS_FIELDS)]


def test_verdicts_equal_tritons_but_for_its_two_faults():
    chance, verdicts = random.Random(1), collections.Counter()
    for _ in range(20_000):
        fields = generate(chance)
        try:
            Tritons(*fields)
            accepted = min(fields[2]) >= 0 and 0 not in fields[3]
        except (AssertionError, ValueError, KeyError):  # the last: a type that cannot be rounded
            accepted = False
        try:
            TensorDescriptor(*fields)
            verdict = "accepted"
        except TensorError as error:
            verdict = error.rule
        assert (verdict == "accepted") == accepted, (verdict, fields)
        verdicts[verdict] += 1
    rules = "accepted rank base-alignment shape last-stride stride-sign stride-alignment"
    rules += " block-shape block-size padding nan-padding range"
    assert all(verdicts[rule] > 50 for rule in rules.split()), verdicts


def test_it_has_tritons_fields_and_converts():
    names = [field.name for field in dataclasses.fields(TensorDescriptor)]
    assert names[: len(TRITONS_FIELDS)] == TRITONS_FIELDS
    fields = Tensor(64, DTYPES[7]), [10, 32], [32, 1], [8, 16], "nan"
    assert TensorDescriptor(*fields).to_triton() == Tritons(*fields)
    with_numpy = TensorDescriptor(*fields[:3], np.array(fields[3]), "nan")
    assert with_numpy.to_triton() == Tritons(*fields)


@pytest.mark.parametrize(
    ("dtype", "shape", "strides", "message"),
    [
        (DTYPES[-1], [8, 16], [17, 1], "map-dtype: the type is complex128,"),
        (DTYPES[7], [2**63, 16], [16, 1], rf"range: shape\[0\] is {2**63},"),
        (DTYPES[7], [1, 16], [2**64 + 4, 1], rf"range: strides\[0\] is {2**64 + 4},"),
    ],
)
def test_what_tritons_class_takes_and_no_map_can_hold_fails_late(dtype, shape, strides, message):
    fields = Tensor(64, dtype), shape, strides, [1, 16]
    described = TensorDescriptor(*fields)
    assert described.to_triton() == Tritons(*fields)
    for step in (described.validate_map, described.encode):
        with pytest.raises(TensorError, match=f"^{message}"):
            step()


def aligned(shape, dtype):
    raw = np.zeros(int(np.prod(shape)) * 16 + 16, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.ctypes.data % 16)


@pytest.mark.parametrize(
    "dtype", ["bool", "int8", "uint16", "int64", "float16", "float32", "float64", "c8", "c16"]
)
def test_numpy_arrays_come_through_dlpack(dtype):
    view = aligned((6, 10, 64), dtype)[1:, ::2, 16:50]
    view.flags.writeable = False
    references = sys.getrefcount(view)
    described = TensorDescriptor.from_tensor(view, [1, 2, 16])
    assert (described.shape, described.strides) == ([5, 5, 34], [640, 128, 1])
    del described
    assert sys.getrefcount(view) == references


@pytest.mark.parametrize(
    ("array", "block", "message"),
    [
        (aligned((4, 8), "f4").T, [4, 4], r"last-stride: strides\[1\] is 8,"),
        (aligned((4, 8), "f4")[::-1], [4, 4], r"stride-sign: strides\[0\] is -8,"),
        (aligned((4, 6), "f4"), [4, 4], r"stride-alignment: strides\[0\] is 6 elements of 4 bytes"),
        (aligned((9,), "f4")[1:], [4], r"base-alignment: the base is 0x\w+4,"),
        (aligned((4,), ">f4"), [4], "dlpack: "),
        (aligned((1,) * 6, "f4"), [1] * 6, "rank: the rank is 6,"),
        (aligned((4,), "f4"), [2**64 + 4], r"range: block_shape\[0\]"),
    ],
)
def test_an_error_names_the_rule_and_the_value(array, block, message):
    with pytest.raises(TensorError, match=f"^{message}") as caught:
        TensorDescriptor.from_tensor(array, block)
    assert pickle.loads(pickle.dumps(caught.value)).rule == message.partition(":")[0]


def test_host_memory_is_refused_before_the_driver_sees_it():
    with pytest.raises(TensorError, match=r"map-device: .* \(the CPU\)"):
        TensorDescriptor.from_tensor(aligned((4,), "f4"), [4]).encode()


@pytest.fixture
def encode(run):
    """Encodes descriptors in a process that finds the given driver, and returns what is printed."""
    script = """if True:
        import sys
        from types import SimpleNamespace
        from kerncache import Error
        from kerncache.kernel import TensorDescriptor
        for dtype, *fields, swizzle in eval(sys.argv[1]):
            base = SimpleNamespace(data_ptr=lambda: 0x1000, dtype=dtype)
            try:
                print(TensorDescriptor(base, *fields).encode(swizzle).count(255), flush=True)
            except Error as error:
                print(error.status, error, flush=True)"""

    def in_process(driver, cases, **variables):
        found = {"LD_LIBRARY_PATH": str(driver.parent), "PYTHONPATH": os.pathsep.join(sys.path)}
        done = run(sys.executable, "-c", script, repr(cases), env=os.environ | found | variables)
        return done.stdout.splitlines()

    return in_process


def test_the_driver_gets_dimensions_innermost_first_and_strides_in_bytes(encode, fake_driver):
    names = {"bool": "UINT8", "int8": "UINT8", "int16": "UINT16", "float8": "UINT8"}
    names |= {"complex64": "UINT64"}
    plain = "int32 int64 uint8 uint16 uint32 uint64 float16 bfloat16 float32 float64"
    names |= {name: name.upper() for name in plain.split()}
    cases = [
        ("float32", [3, 100, 60], [6400, 64, 1], [1, 8, 32], "nan", True, 128),
        ("float16", [9], [1], [16], "zero", False, 32),
        ("float16", [9], [1], [16], "zero", False, 64),
        *((name, [16], [1], [16], 0) for name in names),
    ]
    lines = encode(fake_driver(), cases)
    assert lines[::2] == [
        "TFLOAT32 0x1000 128B nan | 60 0 32 1 | 100 256 8 1 | 3 25600 1 1",
        "FLOAT16 0x1000 32B zero | 9 0 16 1",
        "FLOAT16 0x1000 64B zero | 9 0 16 1",
        *(f"{name} 0x1000 NONE zero | 16 0 16 1" for name in names.values()),
    ]
    assert set(lines[1::2]) == {"128"}


def test_the_driver_is_asked_what_triton_asks_it(run, cc, fake_driver, backends, tmp_path):
    driver = fake_driver()
    module = backends / "nvidia/driver.c", "-o", tmp_path / "cuda_utils.so"
    cc("-shared", "-fPIC", f"-I{sysconfig.get_path('include')}", *module, driver)
    found = {"LD_LIBRARY_PATH": str(driver.parent)}
    found["PYTHONPATH"] = os.pathsep.join([str(tmp_path), *sys.path])
    script = Path(__file__).with_name("encode_both.py")
    lines = run(sys.executable, script, env=os.environ | found).stdout.splitlines()
    assert lines[::2] == lines[1::2]
    assert {line.split()[0] for line in lines} >= {"UINT8", "INT32", "FLOAT32", "BFLOAT16"}


def test_only_a_small_tensors_map_from_an_older_driver_is_mended(encode, fake_driver):
    cases = [("uint8", [size], [1], [16], 0) for size in (128 * 1024 - 1, 128 * 1024)]
    assert encode(fake_driver(), cases, FAKE_VERSION="13010")[1::2] == ["127", "128"]


def test_a_driver_that_cannot_encode_says_why(encode, fake_driver, tmp_path):
    case = [("uint8", [16], [1], [16], 0)]
    (line,) = encode(fake_driver(), case, FAKE_NO_CONTEXT="1")
    assert line.endswith(
        "CUDA_ERROR_INVALID_CONTEXT (201): this thread needs a current CUDA context"
    )
    (line,) = encode(fake_driver("-DWITHOUT_TENSOR_MAPS"), case, FAKE_VERSION="11080")
    assert line == "load the driver is for CUDA 11.8, and tensor maps need 12.0"
    (tmp_path / "libcuda.so.1").write_text("not a library")
    (line,) = encode(tmp_path / "libcuda.so.1", case)
    assert line.startswith("load encoding a tensor map needs the CUDA driver")


@pytest.mark.torch
def test_pytorch_tensors():
    import torch
    from torch._subclasses.fake_tensor import FakeTensorMode

    for dtype in (torch.bfloat16, torch.float8_e4m3fn, torch.float32):
        tensor = torch.zeros(8, 64, dtype=dtype)[:, 16:]
        fields = [4, 16], "nan"
        assert list(TensorDescriptor.from_tensor(tensor, *fields).to_triton().strides) == [64, 1]
        capsules = type(
            "Capsules",
            (),
            {"__dlpack__": tensor.__dlpack__, "__dlpack_device__": tensor.__dlpack_device__},
        )
        assert TensorDescriptor.from_tensor(capsules, *fields).shape == [8, 48]
    for dtype in {value for value in vars(torch).values() if isinstance(value, torch.dtype)}:
        fields = Tensor(64, dtype), [8, 64], [64, 1], [4, 16]
        assert TensorDescriptor(*fields).to_triton() == Tritons(*fields)
    assert TensorDescriptor.from_tensor(torch.zeros(8, requires_grad=True), [4]).shape == (8,)
    with FakeTensorMode(), pytest.raises(TensorError, match="map-storage"):
        TensorDescriptor.from_tensor(torch.zeros(8, 64), [4, 16]).encode()
