"""Programs that use a framework's JIT as its users do: python programs.py NAME FOLDER."""

import os
import sys

CPP = "torch::Tensor twice(torch::Tensor x) { return x * 2; }"
DECLARATION = "torch::Tensor add_one(torch::Tensor x);"
CUDA = """
__global__ void kernel(float *x, int n) { if (threadIdx.x < n) x[threadIdx.x] += 1; }
torch::Tensor add_one(torch::Tensor x) {
    auto y = x.clone();
    kernel<<<1, 32>>>(y.data_ptr<float>(), y.numel());
    return y;
}
"""
RAW = 'extern "C" __global__ void add_one(float *x) { x[threadIdx.x] += 1; }'


def extension(folder):
    import torch
    from torch.utils.cpp_extension import load_inline

    module = load_inline("twice", CPP, functions=["twice"], build_directory=folder)
    return module.twice(torch.arange(3.0)).tolist()


def cuda_extension(folder):
    import torch
    from torch.utils.cpp_extension import load_inline

    module = load_inline("add", DECLARATION, CUDA, functions=["add_one"], build_directory=folder)
    return module.add_one(torch.arange(3.0, device="cuda")).tolist()


def inductor(folder):
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = folder
    os.environ["TORCHINDUCTOR_COMPILE_THREADS"] = "1"
    import torch

    return torch.compile(lambda x: (x * 2).relu())(torch.arange(3.0)).tolist()


def flashinfer(folder):
    """Builds for a named architecture, which needs no GPU."""
    os.environ["FLASHINFER_WORKSPACE_BASE"] = folder
    os.environ["FLASHINFER_CUDA_ARCH_LIST"] = "9.0"
    from flashinfer.jit.quantization import gen_quantization_module

    spec = gen_quantization_module()
    spec.build(verbose=False)
    return b"__tvm_ffi_packbits" in spec.jit_library_path.read_bytes()


def cupy(folder):
    os.environ["CUPY_CACHE_DIR"] = folder
    import cupy

    x = cupy.arange(3, dtype="float32")
    cupy.RawKernel(RAW, "add_one", backend="nvcc")((1,), (3,), (x,))
    return x.tolist()


if __name__ == "__main__":
    os.makedirs(sys.argv[2], exist_ok=True)
    print(globals()[sys.argv[1]](sys.argv[2]))
