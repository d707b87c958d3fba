/* Encodes a descriptor through the CUDA driver, which is loaded on first use, so that neither
 * building nor loading this library needs CUDA. */
#include "kernel-tools/common/common.h"
#include "kernel-tools/tensor/dtype.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdalign.h>
#include <string.h>

/* From cuda.h. */
enum {
    INTERLEAVE_NONE = 0,
    L2_PROMOTION_128B = 2,
    ERROR_NOT_INITIALIZED = 3,
    ERROR_INVALID_CONTEXT = 201,
    ERROR_NOT_SUPPORTED = 801
};

static struct {
    int (*encode)(void *map, int type, uint32_t rank, void *base, const uint64_t *sizes,
                  const uint64_t *strides, const uint32_t *box, const uint32_t *steps,
                  int interleave, int swizzle, int promotion, int fill);
    int (*error_name)(int code, const char **name);
    int version;
    struct error error; /* why `encode` is NULL */
} driver;

static void load_driver(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        error_set(&driver.error, ERR_LOAD, "encoding a tensor map needs the CUDA driver: %s",
                  dlerror());
        return;
    }
    int (*get_version)(int *) = dlsym(library, "cuDriverGetVersion");
    if (get_version)
        get_version(&driver.version);
    driver.error_name = dlsym(library, "cuGetErrorName");
    driver.encode = dlsym(library, "cuTensorMapEncodeTiled");
    if (!driver.encode)
        error_set(&driver.error, ERR_LOAD,
                  "the driver is for CUDA %d.%d, and tensor maps need 12.0", driver.version / 1000,
                  driver.version % 1000 / 10);
}

static bool refused(int code, struct error *error)
{
    const char *name = NULL, *advice = "";
    if (driver.error_name)
        driver.error_name(code, &name);
    if (code == ERROR_NOT_INITIALIZED || code == ERROR_INVALID_CONTEXT)
        advice = ": this thread needs a current CUDA context";
    else if (code == ERROR_NOT_SUPPORTED)
        advice = ": tensor maps need a GPU of compute capability 9.0 or later";
    return fail(error, ERR_SYSTEM, "cuTensorMapEncodeTiled returned %s (%d)%s",
                name ? name : "an error", code, advice);
}

/* Drivers up to CUDA 13.1 set a bit that is only right for tensors of 128 KiB or more. CUTLASS and
 * Triton clear it for smaller ones too. */
static void fix_small_tensor_bit(const kc_tensor *tensor, uint64_t *map)
{
    double span = 1;
    for (int i = 0; i < tensor->rank; i++)
        span += (double)(tensor->shape[i] - 1) * (double)tensor->strides[i];
    if (driver.version <= 13010 && span * (double)kc_dtype_size(tensor->dtype) < 128 * 1024)
        map[1] &= ~(UINT64_C(1) << 21);
}

/* The driver lists dimensions from the innermost, whose stride it leaves out. */
static int call_driver(const kc_tensor *tensor, uint64_t *map)
{
    const struct dtype *dtype = dtype_find(tensor->dtype);
    uint64_t sizes[KC_TENSOR_MAX_RANK] = {0}, strides[KC_TENSOR_MAX_RANK] = {0};
    uint32_t box[KC_TENSOR_MAX_RANK] = {0}, steps[KC_TENSOR_MAX_RANK] = {1, 1, 1, 1, 1};
    for (int i = 0, from = tensor->rank - 1; from >= 0; i++, from--) {
        sizes[i] = tensor->shape[from];
        strides[i] = tensor->strides[from] * dtype->size;
        box[i] = tensor->block_shape[from];
    }
    int swizzle = tensor->swizzle == 128 ? 3 : tensor->swizzle / 32;
    return driver.encode(map, tensor->round_f32_to_tf32 ? MAP_TFLOAT32 : dtype->map_type,
                         tensor->rank, tensor->base, sizes, strides + 1, box, steps,
                         INTERLEAVE_NONE, swizzle, L2_PROMOTION_128B,
                         tensor->padding == KC_PAD_NAN);
}

kc_status kc_tensor_encode(const kc_tensor *tensor, void *map)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    kc_status status = kc_tensor_validate_map(tensor);
    if (status)
        return status;
    pthread_once(&once, load_driver);
    if (!driver.encode) {
        *kernel_error() = driver.error;
        return kernel_status(false);
    }
    alignas(KC_TENSOR_MAP_SIZE) uint64_t aligned[KC_TENSOR_MAP_SIZE / sizeof(uint64_t)] = {0};
    int code = call_driver(tensor, aligned);
    if (code)
        return kernel_status(refused(code, kernel_error()));
    fix_small_tensor_bit(tensor, aligned);
    memcpy(map, aligned, sizeof aligned);
    return KC_OK;
}
