/* kerncache build */
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/cli.h"
#include "client/cli/json.h"
#include "client/cli/status_line.h"
#include "kernel-tools/request/profile.h"
#include "proto/limits.h"

#include <getopt.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

struct build_options {
    const char *name, *compiler, *input_name;
    int timeout;
    bool json, profile;
    unsigned profiled_languages;
    int first_source, first_flag; /* in argv; the "--" is between */
    int source_end;
};

static const char *input_name_for(const char *language)
{
    static const char *const names[][2] = {
        {"c", "stdin.c"}, {"c++", "stdin.cpp"}, {"cuda", "stdin.cu"}, {"hip", "stdin.hip"}};
    for (size_t i = 0; i < COUNT(names); i++)
        if (!strcasecmp(language, names[i][0]))
            return names[i][1];
    return NULL;
}

static int parse(int argc, char **argv, struct build_options *options)
{
    static const struct option known[] = {{"compiler", required_argument, NULL, 'c'},
                                          {"name", required_argument, NULL, 'n'},
                                          {"language", required_argument, NULL, 'l'},
                                          {"timeout", required_argument, NULL, 't'},
                                          {"json", no_argument, NULL, 'j'},
                                          {"profile", optional_argument, NULL, 'p'},
                                          {0}};
    int end = 1;
    while (end < argc && strcmp(argv[end], "--"))
        end++;
    *options = (struct build_options){.input_name = "stdin.c",
                                      .timeout = KC_DEFAULT_TIMEOUT,
                                      .first_flag = end + 1,
                                      .source_end = end};
    for (int option; (option = getopt_long(end, argv, "", known, NULL)) != -1;) {
        uint64_t timeout;
        struct error error;
        switch (option) {
        case 'c':
            options->compiler = optarg;
            break;
        case 'n':
            options->name = optarg;
            break;
        case 'l':
            options->input_name = input_name_for(optarg);
            if (!options->input_name)
                return cli_usage("the language '%s' is not c, c++, cuda or hip", optarg);
            break;
        case 't':
            if (!parse_duration(optarg, &timeout, &error))
                return cli_usage("--timeout: %s", error.message);
            options->timeout = timeout < INT_MAX ? (int)timeout : INT_MAX;
            break;
        case 'j':
            options->json = true;
            break;
        case 'p':
            options->profile = true;
            if (!profile_parse(optarg, &options->profiled_languages, &error))
                return cli_usage("--profile: %s", error.message);
            break;
        default:
            return optopt && optopt != '-' && !starts_with(argv[optind - 1], "--")
                       ? cli_usage("option '-%c' is unknown; the compiler's flags go after '--'",
                                   optopt)
                       : cli_bad_option(argv);
        }
    }
    options->first_source = optind;
    return optind < end ? EXIT_OK : cli_usage("no source was named");
}

static bool add_input(kc_request *request, const char *name, struct error *error)
{
    struct buf text = {0};
    bool ok = read_all(STDIN_FILENO, MAX_SOURCE_BYTES, &text, error);
    if (ok)
        kc_request_add_source(request, name, text.data, text.size);
    else
        error_prefix(error, "standard input");
    buf_free(&text);
    return ok;
}

static int report(kc_result *result, bool json)
{
    size_t size;
    const char *diagnostics = kc_result_diagnostics(result, &size);
    fwrite(diagnostics, 1, size, stderr);
    const char *path = kc_result_shared_path(result, 0), *reason = kc_result_reason(result);
    struct error error;
    if (!path) {
        error_set(&error, (enum error_code)kc_result_status(result), "%s", kc_result_error(result));
        return cli_fail(&error);
    }
    if (json)
        return json_print(json_pack("{so ss ss so*}", "path", json_lossy(path), "outcome",
                                    kc_outcome_name(kc_result_outcome(result)), "key",
                                    kc_result_key(result), "reason",
                                    *reason ? json_lossy(reason) : NULL));
    if (*reason && !variable_is_on("KERNCACHE_DISABLE")) {
        error_set(&error, ERR_NONE, "not cached: %s", reason);
        cli_fail(&error);
    }
    puts(path);
    return EXIT_OK;
}

int command_build(int argc, char **argv)
{
    struct build_options options;
    int status = parse(argc, argv, &options);
    if (status)
        return status;
    kc_request *request = kc_request_module(options.name);
    if (options.compiler)
        kc_request_add(request, KC_COMPILER, options.compiler);
    for (int i = options.first_flag; i < argc; i++)
        kc_request_add(request, KC_FLAG, argv[i]);
    struct error error;
    if (options.profile && !profile_add(request, options.profiled_languages, &error))
        status = cli_fail(&error);
    for (int i = options.first_source; i < options.source_end && !status; i++) {
        if (strcmp(argv[i], "-"))
            kc_request_add(request, KC_SOURCE_FILE, argv[i]);
        else if (!add_input(request, options.input_name, &error))
            status = cli_fail(&error);
    }
    if (!status) {
        kc_client *client = kc_client_new(NULL);
        kc_result *result = get_showing_progress(client, request, options.timeout);
        status = report(result, options.json);
        kc_result_free(result);
        kc_client_free(client);
    }
    kc_request_free(request);
    return status;
}
