/* What is known of each element type. Any thread. */
#ifndef KERNEL_TOOLS_TENSOR_DTYPE_H
#define KERNEL_TOOLS_TENSOR_DTYPE_H

#include <kerncache/tensor.h>
#include <stdbool.h>

/* The driver's CUtensorMapDataType. Types that it lacks are copied as unsigned integers. */
enum map_type {
    MAP_NONE = -1, /* it has no type of 16 bytes */
    MAP_UINT8 = 0,
    MAP_UINT16 = 1,
    MAP_UINT32 = 2,
    MAP_INT32 = 3,
    MAP_UINT64 = 4,
    MAP_INT64 = 5,
    MAP_FLOAT16 = 6,
    MAP_FLOAT32 = 7,
    MAP_FLOAT64 = 8,
    MAP_BFLOAT16 = 9,
    MAP_TFLOAT32 = 11
};

struct dtype {
    const char *name;
    int size;
    bool floating;
    enum map_type map_type;
};

const struct dtype *dtype_find(kc_dtype dtype); /* NULL if unknown */

#endif
