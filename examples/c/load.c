/* Gets a module from the cache, loads it, and calls its dot().
 *
 *     cc load.c -o load $(pkg-config --cflags --libs kerncache) -ldl
 *     ./load dot.c */
#include <kerncache/kerncache.h>

#include <dlfcn.h>
#include <stdio.h>
#include <time.h>

static double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fprintf(stderr, "Usage: %s SOURCE\n", argv[0]);
        return 2;
    }
    double start = now_ms();
    kc_client *client = kc_client_new(NULL);
    kc_request *request = kc_request_module("dot");
    kc_request_add(request, KC_SOURCE_FILE, argv[1]);
    kc_request_add(request, KC_FLAG, "-DLENGTH=3");
    kc_result *result = kc_get(client, request, KC_DEFAULT_TIMEOUT);
    double took = now_ms() - start;

    fputs(kc_result_diagnostics(result, NULL), stderr);
    void *module = kc_result_load(result, RTLD_NOW);
    float (*dot)(const float *, const float *) = module ? dlsym(module, "dot") : NULL;
    if (dot)
        printf("%s: %s in %.1f ms; dot([1, 2, 3], [4, 5, 6]) = %g\n", argv[1],
               kc_outcome_name(kc_result_outcome(result)), took,
               dot((const float[]){1, 2, 3}, (const float[]){4, 5, 6}));
    else
        fprintf(stderr, "%s\n", module ? dlerror() : kc_result_error(result));

    kc_result_free(result);
    kc_request_free(request);
    kc_client_free(client);
    return !dot;
}
