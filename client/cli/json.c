#include "client/cli/json.h"

#include "client/cli/cli.h"

static int print_value(json_t *value, const char *after)
{
    if (!value)
        return cli_fail(&out_of_memory);
    int failed =
        json_dumpf(value, stdout, JSON_ENSURE_ASCII | JSON_ENCODE_ANY | JSON_REAL_PRECISION(9));
    json_decref(value);
    if (failed)
        return cli_fail(&(struct error){ERR_SYSTEM, .message = "the JSON could not be written"});
    fputs(after, stdout);
    return EXIT_OK;
}

int json_print(json_t *value)
{
    return print_value(value, "\n");
}

int json_print_each(const void *items, size_t count, json_t *(*make)(const void *items, size_t at))
{
    int status = EXIT_OK;
    fputs(count ? "[" : "[]\n", stdout);
    for (size_t i = 0; i < count && !status; i++)
        status = print_value(make(items, i), i + 1 < count ? ", " : "]\n");
    return status;
}
