/* load-module SOURCE [private]: builds the source, loads it, and prints the outcome and value(). */
#include <dlfcn.h>
#include <kerncache/kerncache.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    kc_client *client = kc_client_new(NULL);
    kc_request *request = kc_request_module("loaded");
    kc_request_add_source(request, "loaded.c", argv[1], strlen(argv[1]));
    kc_request_set(request, KC_PRIVATE, argc > 2);
    kc_result *result = kc_get(client, request, KC_DEFAULT_TIMEOUT);
    void *module = kc_result_status(result) == KC_OK ? kc_result_load(result, 0) : NULL;
    int (*value)(void) = module ? (int (*)(void))dlsym(module, "value") : NULL;
    if (value)
        printf("%s %d\n", kc_outcome_name(kc_result_outcome(result)), value());
    else
        fprintf(stderr, "%s\n", kc_result_error(result));
    kc_result_free(result);
    kc_request_free(request);
    kc_client_free(client);
    return !value;
}
