#include "client/cli/kernel/common.h"

#include "base/text.h"

#include <getopt.h>
#include <kerncache/externs.h>

static bool report(const char *json, const char *folder)
{
    json_t *found = kernel_json(json);
    if (!found)
        return false;
    const json_t *skipped = json_object_get(found, "skipped");
    struct buf text = {0};
    for (size_t i = 0; i < json_array_size(skipped); i++) {
        buf_puts(&text, "skipped ");
        text_escape(&text,
                    json_string_value(json_object_get(json_array_get(skipped, i), "symbol")));
        buf_puts(&text, ": ");
        text_escape(&text,
                    json_string_value(json_object_get(json_array_get(skipped, i), "reason")));
        buf_puts(&text, "\n");
    }
    buf_printf(
        &text,
        "%lld symbols in %zu operations, %zu skipped: wrote libdevice.py and libdevice.h in ",
        json_integer_value(json_object_get(found, "symbols")),
        json_array_size(json_object_get(found, "operations")), json_array_size(skipped));
    text_escape(&text, folder);
    bool ok = text_result(&text);
    if (ok)
        puts(text.data);
    buf_free(&text);
    json_decref(found);
    return ok;
}

int command_externs(int argc, char **argv)
{
    enum {
        LIB_PATH,
        LIB_NAME,
        OUTPUT,
        LLVM_DIS,
        JSON,
        OPTIONS
    };
    static const struct option options[OPTIONS + 1] = {
        {"lib-path", required_argument, NULL, LIB_PATH},
        {"lib-name", required_argument, NULL, LIB_NAME},
        {"output", required_argument, NULL, OUTPUT},
        {"llvm-dis", required_argument, NULL, LLVM_DIS},
        {"json", no_argument, NULL, JSON},
    };
    const char *given[OPTIONS] = {0};
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option >= OPTIONS)
            return cli_bad_option(argv);
        given[option] = optarg ? optarg : "";
    }
    if (optind < argc)
        return cli_usage("unexpected argument '%s'", argv[optind]);
    for (int option = LIB_PATH; option <= OUTPUT; option++)
        if (!given[option] || !*given[option])
            return cli_usage("--%s is missing", options[option].name);

    kc_externs *externs;
    const char *json = NULL;
    if (kc_externs_read(&externs, given[LIB_NAME], given[LIB_PATH], given[LLVM_DIS]) == KC_OK)
        json = kc_externs_json(externs);
    bool ok = json;
    if (ok)
        ok = kc_externs_write(externs, given[OUTPUT]) == KC_OK;
    if (ok && given[JSON])
        puts(json);
    else if (ok)
        ok = report(json, given[OUTPUT]);
    kc_externs_free(externs);
    return kernel_exit(ok);
}
