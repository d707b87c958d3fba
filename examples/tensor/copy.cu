/* Copies a tile that hangs over a matrix's corner with the bulk copy engine, once with each
 * padding, and checks every element. Needs a GPU of compute capability 9.0 or later:
 *
 *     nvcc -arch=sm_90 copy.cu -o copy $(pkg-config --cflags --libs kerncache-kernel) && ./copy */
#include <cuda.h>
#include <kerncache/tensor.h>
#include <math.h>
#include <stdio.h>

enum {
    ROWS = 20,
    COLUMNS = 40,
    TILE = 16,
    TOP = 8,
    LEFT = 32
};

extern "C" __global__ void load_tile(const __grid_constant__ CUtensorMap map, float *out, int top,
                                     int left)
{
    __shared__ alignas(128) float tile[TILE * TILE];
    __shared__ uint64_t barrier;
    unsigned into = __cvta_generic_to_shared(tile), done = __cvta_generic_to_shared(&barrier);
    asm volatile("mbarrier.init.shared.b64 [%0], 1;" ::"r"(done) : "memory");
    asm volatile("fence.proxy.async;" ::: "memory");
    asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], %1;" ::"r"(done), "n"(sizeof tile)
                 : "memory");
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];" ::"r"(into),
                 "l"(&map), "r"(left), "r"(top), "r"(done)
                 : "memory");
    for (unsigned arrived = 0; !arrived;)
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0; selp.u32 %0, "
                     "1, 0, p; }"
                     : "=r"(arrived)
                     : "r"(done)
                     : "memory");
    for (int i = 0; i < TILE * TILE; i++)
        out[i] = tile[i];
}

static __device__ __align__(16) float matrix[ROWS * COLUMNS], copied[TILE * TILE];

static bool copies_rightly(kc_padding padding)
{
    kc_tensor tensor = {NULL, KC_FLOAT32, 2, {ROWS, COLUMNS}, {COLUMNS, 1}, {TILE, TILE}, padding};
    float *out, tile[TILE * TILE];
    CUtensorMap map;
    cudaGetSymbolAddress(&tensor.base, matrix);
    cudaGetSymbolAddress((void **)&out, copied);
    if (kc_tensor_encode(&tensor, &map)) {
        fprintf(stderr, "%s\n", kc_kernel_error());
        return false;
    }
    load_tile<<<1, 1>>>(map, out, TOP, LEFT);
    if (cudaError_t error = cudaMemcpyFromSymbol(tile, copied, sizeof tile)) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        return false;
    }
    int inside = 0, padded = 0;
    for (int i = 0; i < TILE * TILE; i++) {
        int row = TOP + i / TILE, column = LEFT + i % TILE;
        if (row < ROWS && column < COLUMNS)
            inside += tile[i] == row * COLUMNS + column + 1;
        else
            padded += padding == KC_PAD_NAN ? isnan(tile[i]) : tile[i] == 0;
    }
    printf("%s padding: %d copied, %d padded\n", padding ? "NaN" : "zero", inside, padded);
    return inside + padded == TILE * TILE;
}

int main()
{
    static float numbers[ROWS * COLUMNS];
    for (int i = 0; i < ROWS * COLUMNS; i++)
        numbers[i] = i + 1;
    if (cudaError_t error = cudaMemcpyToSymbol(matrix, numbers, sizeof numbers)) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        return 1;
    }
    return !(copies_rightly(KC_PAD_ZERO) && copies_rightly(KC_PAD_NAN));
}
