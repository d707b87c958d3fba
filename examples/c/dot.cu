/* A module for load.c. It runs on the GPU where there is one. */
#include <cstdio>

struct vector {
    float items[LENGTH];
};

__host__ __device__ static float multiply(const vector &a, const vector &b)
{
    float sum = 0;
    for (int i = 0; i < LENGTH; i++)
        sum += a.items[i] * b.items[i];
    return sum;
}

__device__ static float product;

__global__ static void kernel(vector a, vector b)
{
    product = multiply(a, b);
}

extern "C" float dot(const vector *a, const vector *b)
{
    float sum;
    kernel<<<1, 1>>>(*a, *b);
    cudaError_t error = cudaMemcpyFromSymbol(&sum, product, sizeof sum);
    if (error == cudaSuccess)
        return sum;
    printf("(on the CPU, for lack of a GPU: %s)\n", cudaGetErrorName(error));
    return multiply(*a, *b);
}
