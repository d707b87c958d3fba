/* Tensor descriptors: what the bulk copy engine (TMA) of Hopper and later GPUs needs to know.
 *
 *     kc_tensor tensor = {.base = memory, .dtype = KC_FLOAT32, .rank = 2, .shape = {100, 64},
 *                         .strides = {64, 1}, .block_shape = {32, 32}};
 *     CUtensorMap map;
 *     if (kc_tensor_encode(&tensor, &map))
 *         fprintf(stderr, "%s\n", kc_kernel_error());
 *
 * Any thread. A message about a broken rule has the form "RULE: what is wrong". */
#ifndef KERNCACHE_TENSOR_H
#define KERNCACHE_TENSOR_H

#include <kerncache/kernel.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KC_TENSOR_MAX_RANK 5
#define KC_TENSOR_MAX_BLOCK 1048576 /* elements */
#define KC_TENSOR_MAP_SIZE 128      /* sizeof(CUtensorMap) */

typedef enum kc_dtype {
    KC_BOOL = 1,
    KC_INT8 = 2,
    KC_INT16 = 3,
    KC_INT32 = 4,
    KC_INT64 = 5,
    KC_UINT8 = 6,
    KC_UINT16 = 7,
    KC_UINT32 = 8,
    KC_UINT64 = 9,
    KC_FLOAT8 = 10, /* any of the 8-bit formats: a copy does not tell them apart */
    KC_FLOAT16 = 11,
    KC_BFLOAT16 = 12,
    KC_FLOAT32 = 13,
    KC_FLOAT64 = 14,
    KC_COMPLEX64 = 15, /* copied as 64-bit integers */
    KC_COMPLEX128 = 16 /* valid in a descriptor, and too wide for a map */
} kc_dtype;

/* What a block holds where it reaches past the tensor. */
typedef enum kc_padding {
    KC_PAD_ZERO = 0,
    KC_PAD_NAN = 1
} kc_padding;

/* Start from all zeros. Dimensions run from the outermost to the innermost. */
typedef struct kc_tensor {
    void *base; /* NULL for a tensor without storage, which can be validated and not encoded */
    kc_dtype dtype;
    int32_t rank;
    int64_t shape[KC_TENSOR_MAX_RANK];
    int64_t strides[KC_TENSOR_MAX_RANK]; /* in elements */
    int64_t block_shape[KC_TENSOR_MAX_RANK];
    kc_padding padding;
    int32_t round_f32_to_tf32;
    int32_t swizzle;      /* the span of the block's swizzle in shared memory: 0, 32, 64 or 128 */
    int32_t device_type;  /* DLPack's DLDeviceType, or 0 if unknown */
    uint64_t reserved[8]; /* zero */
} kc_tensor;

KC_API const char *kc_dtype_name(kc_dtype dtype);     /* such as "float32"; NULL if unknown */
KC_API kc_dtype kc_dtype_from_name(const char *name); /* 0 if unknown */
KC_API size_t kc_dtype_size(kc_dtype dtype);          /* 0 if unknown */

/* Describes the memory of a `const DLTensor *`, which the caller must keep alive. Leaves the block
 * shape for the caller to fill in, and so does not validate. */
KC_API kc_status kc_tensor_from_dlpack(kc_tensor *tensor, const void *dl_tensor);

/* Checks the rules of a descriptor, which are Triton's. */
KC_API kc_status kc_tensor_validate(const kc_tensor *tensor);

/* Checks those, and then the narrower limits of a CUtensorMap. Needs no driver. */
KC_API kc_status kc_tensor_validate_map(const kc_tensor *tensor);

/* Checks both, then has the CUDA driver write KC_TENSOR_MAP_SIZE bytes to `map`, at any alignment.
 * The thread needs a current context. KC_E_LOAD: no driver, or one older than CUDA 12. */
KC_API kc_status kc_tensor_encode(const kc_tensor *tensor, void *map);

#ifdef __cplusplus
}
#endif

#endif
