"""Programs that use a framework's JIT as its users do: python programs.py NAME FOLDER."""

import ctypes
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


def plain_extension(folder):
    """C++ and CUDA without PyTorch's headers, which take long to compile."""
    os.environ["TORCH_CUDA_ARCH_LIST"] = "9.0"
    from torch.utils.cpp_extension import load_inline

    cpp = 'int host(); extern "C" int value() { return host(); }'
    cuda = RAW + "\nint host() { return __clang__; }"
    os.environ["NVCC_CCBIN"] = "clang++"  # which a CC from kerncache would override
    options = {"is_python_module": False, "no_implicit_headers": True}
    return ctypes.CDLL(load_inline("plain", cpp, cuda, **options)).value()


def tvm_ffi(folder):
    os.environ["TVM_FFI_CUDA_ARCH_LIST"] = "9.0"
    from tvm_ffi.cpp import load_inline

    cuda = RAW + "\nint host() { return 2; }"
    return load_inline("ffi", cuda_sources=cuda, functions=["host"], backend="cuda").host()


def tilelang(folder):
    """Compiles for a named architecture, which needs no GPU."""
    import tilelang
    import tilelang.language as T

    @T.prim_func
    def add_one(x: T.Tensor((32,), "float32")):
        with T.Kernel(1, threads=32):
            for i in T.Parallel(32):
                x[i] += 1

    kernel = tilelang.compile(add_one, target={"kind": "cuda", "arch": "sm_90"})
    return "add_one" in kernel.get_kernel_source()


def triton(folder):
    sys.path.append(os.path.join(os.path.dirname(os.path.dirname(__file__)), "python/programs"))
    os.environ["SALT"] = "1"
    import small_kernels

    small_kernels.compile_and_describe()
    return True


def inductor(folder):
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
