#include "tests/unit/kernel/check.h"

#include <dlpack/dlpack.h>
#include <kerncache/tensor.h>

TestSuite(tensor, .timeout = 20);

static const kc_tensor GOOD = {(void *)4096, KC_FLOAT32, 2, {100, 64}, {64, 1}, {32, 32}};

/* Applies `change` to `t`, a copy of GOOD. The message must start with `start`; "" means valid. */
#define EXPECT(check, change, start)                                                     \
    do {                                                                                 \
        kc_tensor t = GOOD;                                                              \
        change;                                                                          \
        const char *got = check(&t) == KC_OK ? "" : kc_kernel_error();                   \
        cr_expect(*(start) ? starts_with(got, start) : !*got, "%s: '%s'", #change, got); \
    } while (0)
#define RULE(change, start) EXPECT(kc_tensor_validate, change, start)
#define LIMIT(change, start) \
    RULE(change, "");        \
    EXPECT(kc_tensor_validate_map, change, start)

Test(tensor, a_broken_rule_is_named_with_its_value)
{
    RULE(t.base = NULL, "");
    RULE(t.strides[0] = 0, "");
    RULE(t.block_shape[0] = 32768, "");
    RULE(t.rank = 0, "rank: the rank is 0,");
    RULE(t.rank = 6, "rank: the rank is 6,");
    RULE(t.dtype = 17, "dtype: 17 ");
    RULE(t.base = (void *)4104, "base-alignment: the base is 0x1008,");
    RULE(t.shape[1] = 0, "shape: shape[1] is 0,");
    RULE(t.strides[1] = 2, "last-stride: strides[1] is 2,");
    RULE(t.strides[0] = -64, "stride-sign: strides[0] is -64,");
    RULE(t.strides[0] = INT64_MAX, "stride-alignment: strides[0] is 9223372036854775807 ");
    RULE(t.block_shape[0] = 0, "block-shape: block_shape[0] is 0,");
    RULE(t.block_shape[1] = INT64_MIN, "block-shape: block_shape[1] is -");
    RULE(t.block_shape[0] = 65536, "block-size: the block has 2097152 elements");
    RULE(t.block_shape[0] = INT64_C(1) << 59, "block-size: the block has 2^64 elements");
    RULE(t.padding = 2, "padding: 2 ");
    RULE((t.padding = KC_PAD_NAN, t.dtype = KC_INT32), "nan-padding: the type is int32,");
    RULE((t.round_f32_to_tf32 = 1, t.dtype = KC_FLOAT16), "tf32: the type is float16,");
    RULE(t.swizzle = 16, "swizzle: the swizzle is 16,");
    RULE(t.reserved[7] = 1, "reserved: reserved[7] is 1,");
}

Test(tensor, the_drivers_limits_are_checked_apart_from_the_rules)
{
    LIMIT(t.shape[0] = INT64_C(1) << 32, "");
    LIMIT(t.shape[0] = (INT64_C(1) << 32) + 1, "map-shape: shape[0] is 4294967297,");
    LIMIT(t.strides[0] = (INT64_C(1) << 38) - 4, "");
    LIMIT(t.strides[0] = INT64_C(1) << 38, "map-stride: strides[0] is 274877906944 ");
    LIMIT(t.block_shape[0] = 256, "");
    LIMIT(t.block_shape[0] = 512, "map-block-shape: block_shape[0] is 512,");
    LIMIT(t.block_shape[1] = 2, "map-block-row: the block's last dimension is 8 bytes");
    LIMIT((t.block_shape[0] = 128, t.block_shape[1] = 256), "");
    LIMIT(t.block_shape[0] = t.block_shape[1] = 256, "map-block-size: the block is 262144 bytes");
    LIMIT(t.swizzle = 128, "");
    LIMIT(t.swizzle = 64, "map-swizzle: the block's last dimension is 128 bytes");
    LIMIT((t.padding = KC_PAD_NAN, t.dtype = KC_FLOAT8), "map-nan-padding");
    LIMIT(t.dtype = KC_COMPLEX64, "");
    LIMIT((t.dtype = KC_COMPLEX128, t.strides[0] = 65), "map-dtype: the type is complex128,");
    LIMIT(t.base = NULL, "map-storage");
    LIMIT(t.device_type = kDLCUDA, "");
    LIMIT(t.device_type = kDLROCM, "map-device: the memory is on DLPack device type 10,");
}

Test(tensor, dlpack_without_strides_is_compact)
{
    int64_t shape[] = {3, 5, 8};
    DLTensor from = {(void *)4096, {kDLCUDA, 0}, 3, {kDLBfloat, 16, 1}, shape, NULL, 32};
    kc_tensor tensor;
    cr_assert_eq(kc_tensor_from_dlpack(&tensor, &from), KC_OK);
    kc_tensor expected = {(void *)4128, KC_BFLOAT16, 3,
                          {3, 5, 8},    {40, 8, 1},  .device_type = kDLCUDA};
    cr_expect_arr_eq(&tensor, &expected, sizeof tensor);

    shape[1] = INT64_MAX;
    cr_expect_eq(kc_tensor_from_dlpack(&tensor, &from), KC_E_INVALID);
}

Test(tensor, the_stride_of_a_dimension_of_size_one_does_not_matter)
{
    int64_t shape[] = {1, 7, 1}, strides[] = {1, 8, 99};
    DLTensor from = {(void *)4096, {kDLCUDA, 0}, 3, {kDLFloat, 32, 1}, shape, strides};
    kc_tensor tensor;
    cr_assert_eq(kc_tensor_from_dlpack(&tensor, &from), KC_OK);
    memcpy(tensor.block_shape, (int64_t[]){1, 4, 4}, 3 * sizeof(int64_t));
    cr_expect_eq(kc_tensor_validate_map(&tensor), KC_OK, "%s", kc_kernel_error());
    cr_expect_eq(tensor.strides[1], 8);

    from.dtype.lanes = 4;
    cr_expect_eq(kc_tensor_from_dlpack(&tensor, &from), KC_E_INVALID);
    expect_within(kc_kernel_error(), "4 lanes");
    from.dtype = (DLDataType){kDLFloat, 128, 1};
    cr_expect_eq(kc_tensor_from_dlpack(&tensor, &from), KC_E_INVALID);
    expect_within(kc_kernel_error(), "dtype: DLPack type code 2 with 128 bits");
}

Test(tensor, the_layout_is_the_released_one)
{
    cr_expect_eq(sizeof(kc_tensor), 216);
    cr_expect_eq(offsetof(kc_tensor, padding), 136);
    for (kc_dtype dtype = KC_BOOL; dtype <= KC_COMPLEX128; dtype++)
        cr_expect_eq(kc_dtype_from_name(kc_dtype_name(dtype)), dtype);
}
