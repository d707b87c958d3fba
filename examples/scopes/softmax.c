/* A CPU kernel with three scopes. */
#include <kerncache/scopes.h>
#include <math.h>

void softmax(float *row, int size);

void softmax(float *row, int size)
{
    KC_SCOPE("softmax");
    float largest = -INFINITY, sum = 0;

    KC_SCOPE_ENTER("largest");
    for (int i = 0; i < size; i++)
        largest = fmaxf(largest, row[i]);
    KC_SCOPE_EXIT("largest");

    KC_SCOPE_ENTER("exponentials");
    for (int i = 0; i < size; i++)
        sum += row[i] = expf(row[i] - largest);
    KC_SCOPE_EXIT("exponentials");

    for (int i = 0; i < size; i++)
        row[i] /= sum;
}
