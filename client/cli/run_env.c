/* `kerncache env`: what `run` would set, for a shell, a Dockerfile or a program. */
#include "base/text.h"
#include "client/cli/cli.h"
#include "client/cli/json.h"
#include "client/cli/run.h"

#include <getopt.h>
#include <stdio.h>

struct env_format {
    const char *name, *opening, *quote;
    const char *special; /* each of these gets a backslash in front */
    bool takes_newlines;
};

static const struct env_format formats[] = {
    {"sh", "export ", "\"", "\"\\$`", true},
    {"dockerfile", "ENV ", "\"", "\"\\$", false},
    {"env-file", "", "", "", false},
};

static const struct env_format *format_find(const char *name)
{
    for (size_t i = 0; i < COUNT(formats); i++)
        if (!strcasecmp(formats[i].name, name))
            return &formats[i];
    return NULL;
}

static int print_lines(const struct env_format *format, const struct strings *assignments)
{
    for (size_t i = 0; i < assignments->count; i++) {
        const char *item = assignments->items[i];
        if (strpbrk(item, "\r\n") && !format->takes_newlines) {
            struct error error;
            error_set(&error, ERR_INVALID, "%.*s has a line break, which the format %s cannot hold",
                      (int)strcspn(item, "="), item, format->name);
            return cli_fail(&error);
        }
    }
    for (size_t i = 0; i < assignments->count; i++) {
        const char *item = assignments->items[i], *value = strchr(item, '=') + 1;
        printf("%s%.*s%s", format->opening, (int)(value - item), item, format->quote);
        for (; *value; value++)
            printf("%s%c", strchr(format->special, *value) ? "\\" : "", *value);
        printf("%s\n", format->quote);
    }
    return EXIT_OK;
}

static int print_json(const struct strings *assignments)
{
    json_t *object = json_object();
    for (size_t i = 0; i < assignments->count; i++) {
        char *name = assignments->items[i], *value = strchr(name, '=');
        *value++ = '\0';
        if (json_object_set_new(object, name, json_lossy(value))) {
            json_decref(object);
            return json_print(NULL);
        }
    }
    return json_print(object);
}

int command_env(int argc, char **argv)
{
    static const struct option options[] = {
        {"format", required_argument, NULL, 'f'}, {"json", no_argument, NULL, 'j'}, {0}};
    const char *name = "sh";
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        if (option == '?')
            return cli_bad_option(argv);
        name = option == 'j' ? "json" : optarg;
    }
    const struct env_format *format = format_find(name);
    if (!format && strcasecmp(name, "json") != 0)
        return cli_usage("the format is sh, dockerfile, env-file or json, not '%s'", name);
    if (optind < argc)
        return cli_usage("unexpected argument '%s'; to run a command, use 'run'", argv[optind]);

    struct arena arena = {0};
    struct strings assignments = {0};
    struct error error;
    int status;
    if (!run_environment(&arena, &assignments, &error))
        status = cli_fail(&error);
    else if (format)
        status = print_lines(format, &assignments);
    else
        status = print_json(&assignments);
    arena_free(&arena);
    return status;
}
