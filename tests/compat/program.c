/* A user's program, which is built against a release's headers and run with other libraries. It
 * prints what it got, and reads the files of kernel_inputs.py. */
#include <kerncache/externs.h>
#include <kerncache/kerncache.h>
#include <kerncache/link.h>
#include <kerncache/tensor.h>
#include <kerncache/trace.h>

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) require(condition, #condition)

static void require(int holds, const char *condition)
{
    if (!holds) {
        fprintf(stderr, "failed: %s\n%s\n", condition, kc_kernel_error());
        exit(1);
    }
}

static void print_library_of(const char *function)
{
    Dl_info info;
    REQUIRE(dladdr(dlsym(RTLD_DEFAULT, function), &info));
    printf("library %s\n", info.dli_fname);
}

static void get_module(kc_client *client, const char *source)
{
    const char header[] = "#define N 40\n";
    kc_request *request = kc_request_module("module");
    kc_request_add_source(request, "a.c", source, strlen(source));
    kc_request_add_header(request, "n.h", header, strlen(header));
    kc_request_add(request, KC_FLAG, "-DMORE=2");
    REQUIRE(kc_profile_request(request, "off") == KC_OK);
    kc_result *result = kc_job_finish(kc_start(client, request, KC_DEFAULT_TIMEOUT));
    printf("module %d %d", kc_result_status(result), kc_result_outcome(result));
    if (kc_result_status(result) == KC_OK) {
        void *module = kc_result_load(result, RTLD_NOW);
        REQUIRE(module != NULL);
        int (*value)(void) = dlsym(module, "value");
        printf(" %s %d\n", kc_result_name(result, 0), value());
    } else {
        printf(" %s\n", kc_status_name(kc_result_status(result)));
        REQUIRE(strstr(kc_result_diagnostics(result, NULL), "broken") != NULL);
    }
    kc_result_free(result);
    kc_request_free(request);
}

static void get_group(kc_client *client, int require_hit)
{
    kc_request *request = kc_request_group("compat", "key", 3);
    kc_request_set(request, KC_REQUIRE_HIT, require_hit);
    kc_result *result = kc_get(client, request, KC_DEFAULT_TIMEOUT);
    printf("group %d %s", kc_result_status(result), kc_outcome_name(kc_result_outcome(result)));
    if (kc_result_outcome(result) == KC_LEASED) {
        REQUIRE(kc_lease_add(result, "a.txt", "text", 4) == KC_OK);
        REQUIRE(kc_lease_publish(result) == KC_OK);
    }
    for (size_t i = 0; i < kc_result_count(result); i++) {
        char text[8];
        FILE *file = fopen(kc_result_path(result, i), "r");
        REQUIRE(file && fgets(text, sizeof text, file) && !fclose(file));
        printf(" %s %s", kc_result_name(result, i), text);
    }
    printf("\n");
    kc_result_free(result);
    kc_request_free(request);
}

static void use_kernel_tools(void)
{
    kc_linker *linker = kc_linker_new();
    REQUIRE(kc_linker_set_prefix(linker, "my_") == KC_OK);
    REQUIRE(kc_linker_add_file(linker, "add.h") == KC_OK);
    REQUIRE(strstr(kc_linker_header(linker), "my_add_default(") != NULL);
    kc_linker_free(linker);

    kc_externs *externs;
    REQUIRE(kc_externs_read(&externs, "libdevice", "libdevice.ll", NULL) == KC_OK);
    REQUIRE(strstr(kc_externs_python(externs), "def sin(") != NULL);
    kc_externs_free(externs);

    kc_trace *trace = kc_trace_new();
    REQUIRE(kc_trace_add_file(trace, "app.kctrace") == KC_OK);
    REQUIRE(kc_trace_add_span(trace, "host", "added", NULL, 1000, 500) == KC_OK);
    REQUIRE(strstr(kc_trace_table(trace), "outer") && strstr(kc_trace_json(trace), "added"));
    kc_trace_free(trace);

    kc_tensor tensor = {.dtype = KC_FLOAT32,
                        .rank = 2,
                        .shape = {100, 64},
                        .strides = {64, 1},
                        .block_shape = {32, 32},
                        .padding = KC_PAD_NAN};
    REQUIRE(kc_tensor_validate(&tensor) == KC_OK);
    tensor.strides[1] = 2;
    REQUIRE(kc_tensor_validate(&tensor) == KC_E_INVALID && kc_kernel_status() == KC_E_INVALID);
    printf("tensor %s %zu %.*s\n", kc_dtype_name(tensor.dtype), kc_dtype_size(tensor.dtype),
           (int)strcspn(kc_kernel_error(), ":"), kc_kernel_error());
}

int main(void)
{
    print_library_of("kc_get");
    print_library_of("kc_linker_new");
    kc_client *client = kc_client_new(NULL);
    get_group(client, 1);
    for (int round = 0; round < 2; round++) {
        get_module(client, "#include \"n.h\"\nint value(void) { return N + MORE; }\n");
        get_group(client, 0);
    }
    get_module(client, "#error broken\n");
    kc_client_free(client);
    use_kernel_tools();
    return 0;
}
