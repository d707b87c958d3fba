"""Dispatch decisions over generated kernels and arguments, against the rule and Triton's linker."""

import ctypes
import random
import sys
from pathlib import Path

import pytest
import triton

DENSE = triton.__version__.startswith("3.6")
INVALID_VALUE = 1
VALUES = [0, 1, 1, 1, 2, 8, 16, 16, 16, 17, 32, 48, -16, -1, 2**32 + 1, 2**32 + 16]


class Kernel:
    """Random variants of a kernel. Each is a stub that returns its own number and its arguments."""

    def __init__(self, chance, name, size, dense):
        self.name = name
        self.types = [chance.choice(["CUdeviceptr", "int64_t", "int32_t"]) for _ in range(size)]
        self.algorithms = {f"{64 << i}_warps4": self.hint_sets(chance) for i in range(2)}
        self.variants = [(a, hints) for a, sets in self.algorithms.items() for hints in sets]
        self.dense = dense

    def hint_sets(self, chance):
        # The first argument never equals 1: Triton's linker needs one that is left to pass.
        def choices(i):
            return ["", "", "", "d"] + ["c"] * (i > 0 and self.types[i] != "CUdeviceptr")

        sets = (tuple(chance.choice(choices(i)) for i in range(len(self.types))) for _ in range(8))
        return list(dict.fromkeys(sets))

    def symbol(self, number):
        hints = [*self.variants[number][1], "", ""]  # two constants follow the arguments
        suffix = "".join(f"{i}{hint}" for i, hint in enumerate(hints) if hint or self.dense)
        return f"{self.name}_{number:08x}_{suffix}"

    def header(self):
        signature = ", ".join(f"{kind} a{i}" for i, kind in enumerate(self.types))
        return ("" if self.dense else "// tt-linker-backend: cuda\n") + "".join(
            f"// tt-linker: {self.symbol(number)}:{signature}:{algorithm}\n"
            for number, (algorithm, _) in enumerate(self.variants)
        )

    def stubs(self):
        text = "#include <cuda.h>\n__attribute__((weak)) long got[64], loaded;\n"
        for number, (_, hints) in enumerate(self.variants):
            taken = [i for i, hint in enumerate(hints) if hint != "c"]
            signature = "".join(f", {self.types[i]} a{i}" for i in taken)
            body = "".join(f"got[{i}] = {f'a{i}' if i in taken else 1};" for i in range(len(hints)))
            name = self.symbol(number)
            text += f"CUresult {name}(CUstream s{signature}) {{ {body} return {1000 + number}; }}\n"
            text += (
                f"void load_{name}(void) {{ loaded++; }} void unload_{name}(void) {{ loaded--; }}\n"
            )
        return text

    def arguments(self, chance):
        """Mostly such that one variant's hints hold, since few would by chance."""
        aim = chance.choice(self.variants)[1]
        held = {"c": 1, "d": 64}
        values = [held[h] if h and chance.random() < 0.9 else chance.choice(VALUES) for h in aim]
        kinds = [ctypes.c_int32 if kind == "int32_t" else ctypes.c_int64 for kind in self.types]
        return [kind(value) for kind, value in zip(kinds, values, strict=True)]

    def expected(self, algo_id, arguments):
        def holds(hint, argument):
            return {"": True, "c": argument.value == 1, "d": argument.value % 16 == 0}[hint]

        fitting = [
            (hints.count(""), number)
            for number, (algorithm, hints) in enumerate(self.variants)
            if algorithm == list(self.algorithms)[algo_id] and all(map(holds, hints, arguments))
        ]
        return 1000 + min(fitting)[1] if fitting else INVALID_VALUE


def load(cc, name, kernels):
    Path("stubs.c").write_text("".join(k.stubs() for k in kernels))
    cc("-shared", "-fPIC", f"{name}.c", "stubs.c", "-o", f"{name}.so")
    return ctypes.CDLL(str(Path(f"{name}.so").resolve()))


@pytest.mark.parametrize("dense", [True, False], ids=["dense", "sparse"])
def test_the_variant_with_the_most_hints_that_hold_is_called(tool, cc, dense):
    chance = random.Random(7)
    kernels = [Kernel(chance, f"k{size}", size, dense) for size in (1, 2, 3, 5, 11, 13, 14, 25)]
    for kernel in kernels:
        Path(f"{kernel.name}.h").write_text(kernel.header())
    tool("link", *(f"{kernel.name}.h" for kernel in kernels), "-o", "ours")
    ours = load(cc, "ours", kernels)
    got, loaded = (ctypes.c_long * 64).in_dll(ours, "got"), ctypes.c_long.in_dll(ours, "loaded")
    outcomes = set()
    for kernel in kernels:
        name = kernel.name
        for _ in range(300):
            arguments, algo_id = kernel.arguments(chance), chance.randrange(2)
            expected = kernel.expected(algo_id, arguments)
            assert ours[name](None, *arguments, algo_id) == expected
            if expected != INVALID_VALUE:
                assert got[: len(arguments)] == [argument.value for argument in arguments]
            assert ours[f"{name}_{list(kernel.algorithms)[algo_id]}"](None, *arguments) == expected
            assert ours[f"{name}_default"](None, *arguments) == kernel.expected(0, arguments)
            outcomes.add(expected)
            for wrong in (-1, 2, 15, 2**31 - 1):
                assert ours[name](None, *arguments, wrong) == INVALID_VALUE
        assert ours[f"{name}_get_num_algos"]() == 2
        ours[f"load_{name}"]()
        assert loaded.value == len(kernel.variants)
        ours[f"unload_{name}"]()
        assert loaded.value == 0
    assert INVALID_VALUE in outcomes
    assert len(outcomes) > 12


# The linker of Triton 3.9 misreads an index of two digits.
@pytest.mark.parametrize("size", [2, 6, 10])
def test_decisions_equal_those_of_tritons_linker(tool, cc, run, size):
    chance = random.Random(size)
    kernel = Kernel(chance, "k", size, DENSE)
    Path("k.h").write_text(kernel.header())
    tool("link", "k.h", "-o", "ours")
    run(sys.executable, Path(triton.__file__).parent / "tools/link.py", "k.h", "-o", "theirs")
    ours, theirs = load(cc, "ours", [kernel]), load(cc, "theirs", [kernel])
    calls = [(*kernel.arguments(chance), chance.randrange(2)) for _ in range(2000)]
    decisions = [ours.k(None, *call) for call in calls]
    assert decisions == [theirs.k(None, *call) for call in calls]
    assert len(set(decisions)) > 3

    launcher = ctypes.CFUNCTYPE(ctypes.c_int)
    for library in (ours, theirs):
        table = (launcher * 2).in_dll(library, "k_kernels")
        assert [table[algo_id](None, *values) for *values, algo_id in calls] == decisions
