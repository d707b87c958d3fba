/* The rules of a descriptor, and the limits that cuda.h states for cuTensorMapEncodeTiled(). */
#include "kernel-tools/common/common.h"
#include "kernel-tools/tensor/dtype.h"

#include "base/text.h"

#include <dlpack/dlpack.h>
#include <inttypes.h>

#define broken(rule, ...) fail(kernel_error(), ERR_INVALID, rule ": " __VA_ARGS__)

enum {
    ALIGNMENT = 16,
    LARGEST_BOX_SIDE = 256,
    /* cuda.h leaves this one out. It is the shared memory of a multiprocessor. */
    LARGEST_BOX_BYTES = 228 * 1024
};

static const int64_t LARGEST_SIDE = INT64_C(1) << 32, STRIDE_LIMIT = INT64_C(1) << 40;

static bool check_header(const kc_tensor *tensor)
{
    for (size_t i = 0; i < COUNT(tensor->reserved); i++)
        if (tensor->reserved[i])
            return broken("reserved", "reserved[%zu] is %" PRIu64 ", and must be 0", i,
                          tensor->reserved[i]);
    if (tensor->rank < 1 || tensor->rank > KC_TENSOR_MAX_RANK)
        return broken("rank", "the rank is %d, and must be 1 to %d", tensor->rank,
                      KC_TENSOR_MAX_RANK);
    if (!dtype_find(tensor->dtype))
        return broken("dtype", "%d is not a kc_dtype", tensor->dtype);
    if ((uintptr_t)tensor->base % ALIGNMENT)
        return broken("base-alignment", "the base is %p, and must be 16-byte aligned",
                      tensor->base);
    return true;
}

static bool check_layout(const kc_tensor *tensor, int size)
{
    int last = tensor->rank - 1;
    for (int i = 0; i <= last; i++)
        if (tensor->shape[i] < 1)
            return broken("shape", "shape[%d] is %" PRId64 ", and must be positive", i,
                          tensor->shape[i]);
    if (tensor->strides[last] != 1)
        return broken("last-stride",
                      "strides[%d] is %" PRId64 ", and must be 1: the last dimension is contiguous",
                      last, tensor->strides[last]);
    for (int i = 0; i < last; i++) {
        int64_t stride = tensor->strides[i];
        if (stride < 0)
            return broken("stride-sign", "strides[%d] is %" PRId64 ", and must not be negative", i,
                          stride);
        if (stride % (ALIGNMENT / size))
            return broken("stride-alignment",
                          "strides[%d] is %" PRId64
                          " elements of %d bytes, and must be a multiple of 16 bytes",
                          i, stride, size);
    }
    return true;
}

static bool check_block(const kc_tensor *tensor)
{
    int doublings = 0;
    for (int i = 0; i < tensor->rank; i++) {
        int64_t side = tensor->block_shape[i];
        if (side < 1 || (side & (side - 1)))
            return broken("block-shape",
                          "block_shape[%d] is %" PRId64 ", and must be a power of two", i, side);
        doublings += __builtin_ctzll(side);
    }
    if (doublings <= __builtin_ctz(KC_TENSOR_MAX_BLOCK))
        return true;
    if (doublings >= 64)
        return broken("block-size", "the block has 2^%d elements, and may have %d", doublings,
                      KC_TENSOR_MAX_BLOCK);
    return broken("block-size", "the block has %" PRIu64 " elements, and may have %d",
                  UINT64_C(1) << doublings, KC_TENSOR_MAX_BLOCK);
}

static bool check_options(const kc_tensor *tensor, const struct dtype *dtype)
{
    if (tensor->padding != KC_PAD_ZERO && tensor->padding != KC_PAD_NAN)
        return broken("padding", "%d is neither KC_PAD_ZERO nor KC_PAD_NAN", tensor->padding);
    if (tensor->padding == KC_PAD_NAN && !dtype->floating)
        return broken("nan-padding", "the type is %s, and must be a floating-point one",
                      dtype->name);
    if (tensor->round_f32_to_tf32 && tensor->dtype != KC_FLOAT32)
        return broken("tf32", "the type is %s, and only float32 rounds to tf32", dtype->name);
    int swizzle = tensor->swizzle;
    if (swizzle != 0 && swizzle != 32 && swizzle != 64 && swizzle != 128)
        return broken("swizzle", "the swizzle is %d, and must be 0, 32, 64 or 128", swizzle);
    return true;
}

kc_status kc_tensor_validate(const kc_tensor *tensor)
{
    const struct dtype *dtype = dtype_find(tensor->dtype);
    return kernel_status(check_header(tensor) && check_layout(tensor, dtype->size) &&
                         check_block(tensor) && check_options(tensor, dtype));
}

static bool check_map_type(const struct dtype *dtype)
{
    if (dtype->map_type == MAP_NONE)
        return broken("map-dtype",
                      "the type is %s, and the driver takes elements of at most 8 bytes: describe "
                      "the tensor as pairs of float64",
                      dtype->name);
    return true;
}

static bool check_map_dimensions(const kc_tensor *tensor, int size)
{
    for (int i = 0; i < tensor->rank; i++) {
        if (tensor->shape[i] > LARGEST_SIDE)
            return broken("map-shape",
                          "shape[%d] is %" PRId64 ", and the driver takes at most 2^32", i,
                          tensor->shape[i]);
        if (tensor->strides[i] >= STRIDE_LIMIT / size)
            return broken("map-stride",
                          "strides[%d] is %" PRId64
                          " elements of %d bytes, and the driver takes less than 2^40 bytes",
                          i, tensor->strides[i], size);
        if (tensor->block_shape[i] > LARGEST_BOX_SIDE)
            return broken("map-block-shape",
                          "block_shape[%d] is %" PRId64 ", and the driver takes at most %d", i,
                          tensor->block_shape[i], LARGEST_BOX_SIDE);
    }
    return true;
}

static bool check_map_block(const kc_tensor *tensor, const struct dtype *dtype)
{
    int row = (int)tensor->block_shape[tensor->rank - 1] * dtype->size;
    if (row % ALIGNMENT)
        return broken(
            "map-block-row",
            "the block's last dimension is %d bytes, and the driver takes multiples of 16", row);
    if (tensor->swizzle && row > tensor->swizzle)
        return broken("map-swizzle",
                      "the block's last dimension is %d bytes, and must fit in the swizzle's %d",
                      row, tensor->swizzle);
    int bytes = dtype->size;
    for (int i = 0; i < tensor->rank; i++)
        bytes *= (int)tensor->block_shape[i];
    if (bytes > LARGEST_BOX_BYTES)
        return broken("map-block-size", "the block is %d bytes, and the driver takes at most %d",
                      bytes, LARGEST_BOX_BYTES);
    if (tensor->padding == KC_PAD_NAN && dtype->map_type == MAP_UINT8)
        return broken("map-nan-padding", "the type is %s, for which the driver has no NaN",
                      dtype->name);
    return true;
}

static bool check_map_memory(const kc_tensor *tensor)
{
    int device = tensor->device_type;
    if (!tensor->base)
        return broken("map-storage",
                      "the base is NULL: a tensor without storage cannot be encoded");
    if (device && device != kDLCUDA && device != kDLCUDAHost && device != kDLCUDAManaged)
        return broken("map-device", "the memory is on DLPack device type %d%s, and must be CUDA's",
                      device, device == kDLCPU ? " (the CPU)" : "");
    return true;
}

kc_status kc_tensor_validate_map(const kc_tensor *tensor)
{
    const struct dtype *dtype = dtype_find(tensor->dtype);
    return kernel_status(kc_tensor_validate(tensor) == KC_OK && check_map_type(dtype) &&
                         check_map_dimensions(tensor, dtype->size) &&
                         check_map_block(tensor, dtype) && check_map_memory(tensor));
}
