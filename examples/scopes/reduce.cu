/* A GPU kernel with two scopes, and the host function that launches it. */
#include <kerncache/scopes.h>

static __global__ void sum_squares(float *total, int size)
{
    float sum = 0;
    {
        KC_SCOPE("accumulate");
        for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < size; i += gridDim.x * blockDim.x)
            sum += (i % 4) * (i % 4);
    }
    KC_SCOPE_ENTER("combine");
    for (int lanes = 16; lanes; lanes /= 2)
        sum += __shfl_down_sync(~0u, sum, lanes);
    if (threadIdx.x % 32 == 0)
        atomicAdd(total, sum);
    KC_SCOPE_EXIT("combine");
}

extern "C" int reduce(int size)
{
    KC_SCOPE("reduce"); /* on the CPU, and in the same timeline */
    float *device, total = -1;
    if (cudaMalloc(&device, sizeof total))
        return -1;
    cudaMemset(device, 0, sizeof total);
    sum_squares<<<64, 128>>>(device, size);
    cudaMemcpy(&total, device, sizeof total, cudaMemcpyDeviceToHost);
    cudaFree(device);
    return (int)total;
}
