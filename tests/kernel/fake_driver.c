/* A libcuda.so.1 that launches nothing and remembers what it was asked. It is compiled against the
 * real cuda.h, so its prototypes and constants are the driver's. */
#include <cuda.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *fake_launched; /* the name of the array that holds the kernel's code */

#define NAME_OF(value, prefix, name) (value) == prefix##name ? #name:

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): cuda.h has its own style */
CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    *module = (CUmodule)image;
    return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module)
{
    return module ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name)
{
    *function = (CUfunction)module;
    return name ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device)
{
    (void)attribute, (void)device;
    *value = 0;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetCacheConfig(CUfunction function, CUfunc_cache config)
{
    (void)function, (void)config;
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value)
{
    (void)function, (void)attribute, (void)value;
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z, unsigned threads_x,
                        unsigned threads_y, unsigned threads_z, unsigned shared, CUstream stream,
                        void **arguments, void **extra)
{
    (void)x, (void)y, (void)z, (void)threads_x, (void)threads_y, (void)threads_z, (void)shared;
    (void)stream, (void)arguments, (void)extra;
    Dl_info symbol;
    fake_launched = dladdr(function, &symbol) ? symbol.dli_sname : NULL;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorName(CUresult error, const char **name)
{
    *name = NAME_OF(error, , CUDA_ERROR_INVALID_CONTEXT) NULL;
    return CUDA_SUCCESS;
}

CUresult cuGetErrorString(CUresult error, const char **text)
{
    return cuGetErrorName(error, text);
}

CUresult cuDriverGetVersion(int *version)
{
    const char *text = getenv("FAKE_VERSION");
    *version = text ? (int)strtol(text, NULL, 10) : 13020;
    return CUDA_SUCCESS;
}

#ifndef WITHOUT_TENSOR_MAPS
static const char *type_name(CUtensorMapDataType type)
{
#define TYPE(name) NAME_OF(type, CU_TENSOR_MAP_DATA_TYPE_, name)
    return TYPE(UINT8) TYPE(UINT16) TYPE(UINT32) TYPE(INT32) TYPE(UINT64) TYPE(INT64) TYPE(FLOAT16)
        TYPE(FLOAT32) TYPE(FLOAT64) TYPE(BFLOAT16) TYPE(TFLOAT32) "?";
}

/* Prints its arguments, and fills the map with ones. */
CUresult cuTensorMapEncodeTiled(CUtensorMap *map, CUtensorMapDataType type, cuuint32_t rank,
                                void *base, const cuuint64_t *sizes, const cuuint64_t *strides,
                                const cuuint32_t *box, const cuuint32_t *steps,
                                CUtensorMapInterleave interleave, CUtensorMapSwizzle swizzle,
                                CUtensorMapL2promotion promotion, CUtensorMapFloatOOBfill fill)
{
    if (getenv("FAKE_NO_CONTEXT"))
        return CUDA_ERROR_INVALID_CONTEXT;
    if ((uintptr_t)map % 64 || interleave != CU_TENSOR_MAP_INTERLEAVE_NONE ||
        promotion != CU_TENSOR_MAP_L2_PROMOTION_L2_128B)
        return CUDA_ERROR_INVALID_VALUE;
#define SWIZZLE(name) NAME_OF(swizzle, CU_TENSOR_MAP_SWIZZLE_, name)
    printf("%s %p %s %s", type_name(type), base,
           SWIZZLE(NONE) SWIZZLE(32B) SWIZZLE(64B) SWIZZLE(128B) "?",
           fill == CU_TENSOR_MAP_FLOAT_OOB_FILL_NAN_REQUEST_ZERO_FMA ? "nan" : "zero");
    for (cuuint32_t i = 0; i < rank; i++)
        printf(" | %lu %lu %u %u", sizes[i], i ? strides[i - 1] : 0, box[i], steps[i]);
    puts("");
    fflush(stdout);
    memset(map, 0xff, sizeof *map);
    return CUDA_SUCCESS;
}
#endif
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
