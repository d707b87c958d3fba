#include "client/cli/kernel/common.h"

#include "base/text.h"
#include "client/cli/json.h"
#include "client/cli/status_line.h"

#include <getopt.h>
#include <kerncache/link.h>

struct link_options {
    struct arena arena;
    struct strings headers;
    char **flags; /* ends in NULL */
    const char *out, *prefix, *compiler;
    bool shared, json;
};

static int parse(int argc, char **argv, struct link_options *options)
{
    enum {
        HEADER = 1
    };
    static const struct option known[] = {
        {"out", required_argument, NULL, 'o'},      {"prefix", required_argument, NULL, 'p'},
        {"compiler", required_argument, NULL, 'c'}, {"shared", no_argument, NULL, 's'},
        {"json", no_argument, NULL, 'j'},           {0},
    };
    for (int option; (option = getopt_long(argc, argv, "-o:", known, NULL)) != -1;) {
        if (option == HEADER)
            strings_add(&options->arena, &options->headers, optarg);
        else if (option == 'o')
            options->out = optarg;
        else if (option == 'p')
            options->prefix = optarg;
        else if (option == 'c')
            options->compiler = optarg;
        else if (option == 's')
            options->shared = true;
        else if (option == 'j')
            options->json = true;
        else
            return cli_bad_option(argv);
    }
    options->flags = argv + optind;
    if (!options->headers.count)
        return cli_usage("name at least one header");
    if (!options->out && !options->shared)
        return cli_usage("-o OUT is missing");
    if (!options->shared && (*options->flags || options->compiler))
        return cli_usage("a compiler and its flags need --shared");
    return options->arena.failed ? cli_fail(&out_of_memory) : EXIT_OK;
}

static kc_request *make_request(struct link_options *options, const json_t *report)
{
    const json_t *first = json_array_get(json_object_get(report, "kernels"), 0);
    const char *name =
        options->out ? path_name(options->out) : json_string_value(json_object_get(first, "name"));
    size_t size = strlen(name) - (ends_with(name, ".h") || ends_with(name, ".c") ? 2 : 0);
    kc_request *request = kc_request_module(arena_strndup(&options->arena, name, size));
    if (options->compiler)
        kc_request_add(request, KC_COMPILER, options->compiler);
    for (char **flag = options->flags; *flag; flag++)
        kc_request_add(request, KC_FLAG, *flag);
    return request;
}

/* Adds the library's path and outcome to the report. Returns the path, or NULL. */
static const char *build(struct link_options *options, kc_linker *linker, json_t *report)
{
    kc_request *request = make_request(options, report);
    const char *path = NULL;
    if (kc_linker_fill_request(linker, request) == KC_OK) {
        kc_client *client = kc_client_new(NULL);
        kc_result *result = get_showing_progress(client, request, KC_DEFAULT_TIMEOUT);
        fputs(kc_result_diagnostics(result, NULL), stderr);
        path = kc_result_shared_path(result, 0);
        if (path) {
            path = arena_strdup(&options->arena, path);
            json_object_set_new(report, "path", json_lossy(path));
            json_object_set_new(report, "outcome",
                                json_string(kc_outcome_name(kc_result_outcome(result))));
        } else {
            error_set(kernel_error(), (enum error_code)kc_result_status(result), "%s",
                      kc_result_error(result));
        }
        kc_result_free(result);
        kc_client_free(client);
    }
    kc_request_free(request);
    return path;
}

static int run(struct link_options *options, kc_linker *linker)
{
    bool ok = kc_linker_set_prefix(linker, options->prefix) == KC_OK;
    for (size_t i = 0; ok && i < options->headers.count; i++)
        ok = kc_linker_add_file(linker, options->headers.items[i]) == KC_OK;
    json_t *report = ok ? kernel_json(kc_linker_json(linker)) : NULL;
    const char *path = NULL;
    ok = report;
    if (ok && options->shared) {
        path = build(options, linker, report);
        ok = path;
    }
    if (ok && options->out)
        ok = kc_linker_write(linker, options->out) == KC_OK;
    if (ok && options->json)
        return json_print(report);
    if (ok && path)
        puts(path);
    json_decref(report);
    return kernel_exit(ok);
}

int command_link(int argc, char **argv)
{
    struct link_options options = {.prefix = ""};
    int status = parse(argc, argv, &options);
    if (status == EXIT_OK) {
        kc_linker *linker = kc_linker_new();
        status = run(&options, linker);
        kc_linker_free(linker);
    }
    arena_free(&options.arena);
    return status;
}
