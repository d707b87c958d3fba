#include "kernel-tools/tensor/dtype.h"

#include "base/text.h"

static const struct dtype DTYPES[] = {
    [KC_BOOL] = {"bool", 1, false, MAP_UINT8},
    [KC_INT8] = {"int8", 1, false, MAP_UINT8},
    [KC_INT16] = {"int16", 2, false, MAP_UINT16},
    [KC_INT32] = {"int32", 4, false, MAP_INT32},
    [KC_INT64] = {"int64", 8, false, MAP_INT64},
    [KC_UINT8] = {"uint8", 1, false, MAP_UINT8},
    [KC_UINT16] = {"uint16", 2, false, MAP_UINT16},
    [KC_UINT32] = {"uint32", 4, false, MAP_UINT32},
    [KC_UINT64] = {"uint64", 8, false, MAP_UINT64},
    [KC_FLOAT8] = {"float8", 1, true, MAP_UINT8},
    [KC_FLOAT16] = {"float16", 2, true, MAP_FLOAT16},
    [KC_BFLOAT16] = {"bfloat16", 2, true, MAP_BFLOAT16},
    [KC_FLOAT32] = {"float32", 4, true, MAP_FLOAT32},
    [KC_FLOAT64] = {"float64", 8, true, MAP_FLOAT64},
    [KC_COMPLEX64] = {"complex64", 8, false, MAP_UINT64},
    [KC_COMPLEX128] = {"complex128", 16, false, MAP_NONE},
};

const struct dtype *dtype_find(kc_dtype dtype)
{
    return dtype > 0 && dtype < COUNT(DTYPES) ? &DTYPES[dtype] : NULL;
}

const char *kc_dtype_name(kc_dtype dtype)
{
    return dtype_find(dtype) ? DTYPES[dtype].name : NULL;
}

size_t kc_dtype_size(kc_dtype dtype)
{
    return dtype_find(dtype) ? DTYPES[dtype].size : 0;
}

kc_dtype kc_dtype_from_name(const char *name)
{
    for (kc_dtype dtype = 1; dtype < COUNT(DTYPES); dtype++)
        if (!strcmp(DTYPES[dtype].name, name))
            return dtype;
    return 0;
}
