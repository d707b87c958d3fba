"""Small CuTe DSL programs, and a count of the pipelines that MLIR really runs."""

import hashlib

import cutlass
from cutlass import cute
from cutlass._mlir import passmanager

runs = []


class _Counting:
    real_class = passmanager.PassManager

    def __init__(self, pipeline):
        self.real = self.real_class.parse(pipeline)
        self.enable_verifier = self.real.enable_verifier

    def run(self, operation):
        runs.append(None)
        self.real.run(operation)


_Counting.parse = _Counting
passmanager.PassManager = _Counting


@cute.kernel
def scale(tensor, factor: cutlass.Constexpr):
    index, _, _ = cute.arch.thread_idx()
    tensor[index] = tensor[index] * factor


@cute.jit
def launch(tensor, factor: cutlass.Constexpr):
    scale(tensor, factor).launch(grid=(1, 1, 1), block=(32, 1, 1))


def object_digest(compiled):
    """Of the object file that the DSL exports, with the host's code and the GPU's."""
    return hashlib.sha256(compiled.dump_to_object("exported")).hexdigest()


def build(*arguments, function=launch, options=""):
    runs.clear()
    tensor = cute.runtime.make_fake_compact_tensor(cutlass.Float32, (32,))
    return cute.compile(function, tensor, *arguments, options=options)


def compiles(factor=2.0, **options):
    build(factor, **options)
    return bool(runs)
