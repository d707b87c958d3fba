/* A module for load.c. */
#ifndef LENGTH
#define LENGTH 1
#endif

float dot(const float *a, const float *b)
{
    float sum = 0;
    for (int i = 0; i < LENGTH; i++)
        sum += a[i] * b[i];
    return sum;
}
