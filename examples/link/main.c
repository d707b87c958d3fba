/* Calls the linked matmul with aligned and unaligned arguments, and checks every element. */
#include "kernels.h"

#include <stdio.h>
#include <stdlib.h>

enum {
    ROOM = 128 * 128
};

static void check(CUresult result)
{
    const char *name = "an unknown error";
    if (result == CUDA_SUCCESS)
        return;
    cuGetErrorName(result, &name);
    fprintf(stderr, "CUDA returned %s\n", name);
    exit(1);
}

/* Small whole numbers, whose products and sums are exact: -2 to 2, and their float16 bits. */
static int value(int index, int seed)
{
    return (index * seed + index / 7) % 5 - 2;
}

static CUdeviceptr upload(int seed, int offset)
{
    static const uint16_t bits[] = {0xc000, 0xbc00, 0, 0x3c00, 0x4000};
    static uint16_t host[ROOM];
    CUdeviceptr device;
    for (int i = 0; i < ROOM; i++)
        host[i] = bits[value(i, seed) + 2];
    check(cuMemAlloc(&device, sizeof host + offset));
    check(cuMemcpyHtoD(device + offset, host, sizeof host));
    return device + offset;
}

static int count_wrong(int algo_id, int m, int n, int k, int offset)
{
    static float product[ROOM];
    CUdeviceptr a = upload(3, offset), b = upload(11, offset), c;
    check(cuMemAlloc(&c, sizeof product));
    check(cuMemsetD8(c, 0xff, sizeof product));
    check(matmul(NULL, c, a, b, m, n, k, algo_id));
    check(cuMemcpyDtoH(product, c, sizeof product));
    check(cuMemFree(a - offset));
    check(cuMemFree(b - offset));
    check(cuMemFree(c));
    int wrong = 0;
    for (int at = 0; at < m * n; at++) {
        int expected = 0;
        for (int i = 0; i < k; i++)
            expected += value(at / n * k + i, 3) * value(i * n + at % n, 11);
        wrong += product[at] != (float)expected;
    }
    printf("algorithm %d, %d x %d x %d, offset %d: %d wrong\n", algo_id, m, n, k, offset, wrong);
    return wrong;
}

int main(void)
{
    CUcontext context;
    check(cuInit(0));
    check(cuDevicePrimaryCtxRetain(&context, 0));
    check(cuCtxSetCurrent(context));
    load_matmul();
    int wrong = 0;
    for (int algo_id = 0; algo_id < matmul_get_num_algos(); algo_id++) {
        wrong += count_wrong(algo_id, 96, 64, 128, 0); /* every hint holds */
        wrong += count_wrong(algo_id, 96, 64, 128, 2); /* the pointers are unaligned */
        wrong += count_wrong(algo_id, 37, 51, 77, 0);  /* the sizes are */
    }
    unload_matmul();
    return wrong != 0;
}
