#include "kernel-tools/common/common.h"
#include "kernel-tools/tensor/dtype.h"

#include "base/text.h"

#include <dlpack/dlpack.h>

/* Type codes of DLPack 0.8 and 1.1, which distributions' headers may predate. */
enum {
    CODE_BOOL = 6,
    CODE_FIRST_FLOAT8 = 7,
    CODE_LAST_FLOAT8 = 14
};

static kc_dtype dtype_of(DLDataType type)
{
    static const struct {
        int code, bits;
        kc_dtype dtype;
    } known[] = {
        {CODE_BOOL, 8, KC_BOOL},          {kDLInt, 8, KC_INT8},
        {kDLInt, 16, KC_INT16},           {kDLInt, 32, KC_INT32},
        {kDLInt, 64, KC_INT64},           {kDLUInt, 8, KC_UINT8},
        {kDLUInt, 16, KC_UINT16},         {kDLUInt, 32, KC_UINT32},
        {kDLUInt, 64, KC_UINT64},         {kDLFloat, 16, KC_FLOAT16},
        {kDLBfloat, 16, KC_BFLOAT16},     {kDLFloat, 32, KC_FLOAT32},
        {kDLFloat, 64, KC_FLOAT64},       {kDLComplex, 64, KC_COMPLEX64},
        {kDLComplex, 128, KC_COMPLEX128},
    };
    if (type.lanes != 1)
        return 0;
    if (type.code >= CODE_FIRST_FLOAT8 && type.code <= CODE_LAST_FLOAT8 && type.bits == 8)
        return KC_FLOAT8;
    for (size_t i = 0; i < COUNT(known); i++)
        if (known[i].code == type.code && known[i].bits == type.bits)
            return known[i].dtype;
    return 0;
}

static bool copy_layout(kc_tensor *tensor, const DLTensor *from, struct error *error)
{
    int64_t compact = 1, unit = 16 / (int64_t)kc_dtype_size(tensor->dtype);
    for (int last = from->ndim - 1, i = last; i >= 0; i--) {
        int64_t stride = from->strides ? from->strides[i] : compact;
        /* A dimension of size 1 is never stepped along, and producers put any stride there. */
        if (from->shape[i] == 1 && (i == last || stride < 0 || stride % unit))
            stride = i == last ? 1 : unit;
        tensor->shape[i] = from->shape[i];
        tensor->strides[i] = stride;
        if (!from->strides && i && __builtin_mul_overflow(compact, from->shape[i], &compact))
            return fail(error, ERR_INVALID, "shape: the tensor has more than 2^63 elements");
    }
    return true;
}

kc_status kc_tensor_from_dlpack(kc_tensor *tensor, const void *dl_tensor)
{
    const DLTensor *from = dl_tensor;
    struct error *error = kernel_error();
    *tensor = (kc_tensor){
        .base = (void *)((uintptr_t)from->data + from->byte_offset),
        .dtype = dtype_of(from->dtype),
        .rank = from->ndim,
        .device_type = (int32_t)from->device.device_type,
    };
    if (from->ndim < 1 || from->ndim > KC_TENSOR_MAX_RANK)
        return kernel_status(fail(error, ERR_INVALID, "rank: the rank is %d, and must be 1 to %d",
                                  from->ndim, KC_TENSOR_MAX_RANK));
    if (!tensor->dtype)
        return kernel_status(
            fail(error, ERR_INVALID,
                 "dtype: DLPack type code %d with %d bits and %d lanes is not supported",
                 from->dtype.code, from->dtype.bits, from->dtype.lanes));
    return kernel_status(copy_layout(tensor, from, error));
}
