/* Prints what becomes of several requests for NVRTC. The argument is the path of a libnvrtc. */
#include <kerncache/kerncache.h>
#include <stdio.h>
#include <string.h>

static void ask(kc_client *client, const kc_request *request)
{
    kc_result *result = kc_get(client, request, KC_DEFAULT_TIMEOUT);
    if (kc_result_status(result) == KC_E_COMPILE)
        printf("compile %d", kc_result_exit_status(result));
    else if (kc_result_status(result))
        printf("%s", kc_result_error(result));
    else
        printf("%s", kc_outcome_name(kc_result_outcome(result)));
    for (size_t i = 0; i < kc_result_count(result); i++)
        printf(" %s", kc_result_name(result, i));
    printf("\n");
    kc_result_free(result);
}

int main(int argc, char **argv)
{
    const char *source = "template <int> __global__ void k() {}";
    kc_client *client = kc_client_new(NULL);
    kc_request *request = kc_request_nvrtc();
    ask(client, request);
    kc_request_add_source(request, "k.cu", source, strlen(source));
    kc_request_add(request, KC_NAME_EXPRESSION, "k<1>");
    kc_request_add(request, KC_FLAG, "-arch=sm_90");
    ask(client, request);
    kc_request_add(request, KC_COMPILER, argv[argc - 1]);
    ask(client, request);
    ask(client, request);
    kc_request_add(request, KC_FLAG, "--no-such-option");
    ask(client, request);
    kc_request_add_source(request, "second.cu", "", 0);
    ask(client, request);
    kc_request_add(request, KC_LIBRARY, "m");
    ask(client, request);
    kc_request_free(request);

    request = kc_request_module("k");
    kc_request_add(request, KC_NAME_EXPRESSION, "k<1>");
    ask(client, request);
    kc_request_free(request);
    kc_client_free(client);
    return 0;
}
