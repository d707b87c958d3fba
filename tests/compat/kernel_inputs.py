"""Small inputs for the kernel tools."""

FILES = {
    "add.h": "// tt-linker: add_aa_0d1:CUdeviceptr x, int32_t n:64_warps4xstages3\n",
    "libdevice.ll": (
        "define float @__nv_sinf(float %x) {\n}\n"
        "define double @__nv_sin(double %x) {\n}\n"
        "define double @__nv_frexp(double %x, ptr %e) {\n}\n"
    ),
    "app.kctrace": (
        "kerncache-trace 1\nprocess 7 app\ntrack cpu 2 thread 7\n"
        "+ 0 100 0 0 outer\n- 9 130 0 0 outer\nend\n"
    ),
}


def write_kernel_inputs(world):
    for name, text in FILES.items():
        world.write(name, text)
