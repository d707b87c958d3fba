#include "client/cli/tools/tool.h"

#include "base/digest.h"

#include <getopt.h>
#include <locale.h>

enum {
    MOST_OPTIONS = 24,
    FIRST_OPTION = 256
};

int tool_run(int (*body)(struct tool *tool), int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    struct tool tool = {kc_client_new(NULL), .argc = argc, .argv = argv};
    int status = tool.client ? body(&tool) : EXIT_OK;
    if (status == EXIT_OK && (!tool.client || tool.arena.failed))
        status = cli_fail(&out_of_memory);
    kc_client_free(tool.client);
    arena_free(&tool.arena);
    return status;
}

int tool_parse(struct tool *tool, const struct tool_option *options, const struct tool_option *more,
               bool operands)
{
    struct tool_option all[MOST_OPTIONS] = {{"json", &tool->json}};
    int count = 1;
    while (options && options->name)
        all[count++] = *options++;
    while (more && more->name)
        all[count++] = *more++;
    struct option known[MOST_OPTIONS + 1] = {{0}};
    for (int i = 0; i < count; i++)
        known[i] =
            (struct option){all[i].name, all[i].text || all[i].number, NULL, FIRST_OPTION + i};

    for (int found; (found = getopt_long(tool->argc, tool->argv, "", known, NULL)) != -1;) {
        if (found < FIRST_OPTION)
            return cli_bad_option(tool->argv);
        const struct tool_option *option = &all[found - FIRST_OPTION];
        if (option->on)
            *option->on = true;
        if (option->text)
            *option->text = optarg;
        if (option->number && !option->parse(optarg, option->number, &tool->error))
            return cli_usage("--%s: %s", option->name, tool->error.message);
    }
    tool->argc -= optind;
    tool->argv += optind;
    return tool->argc && !operands ? cli_usage("'%s' was not expected", tool->argv[0]) : EXIT_OK;
}

void *tool_call(struct tool *tool, const char *method, const ProtobufCMessage *body,
                const ProtobufCMessageDescriptor *reply_type)
{
    Admin__Empty empty = ADMIN__EMPTY__INIT;
    struct daemon_call call = {method, body ? body : &empty.base, reply_type,
                               .timeout_ms = tool->timeout_ms, .no_start = tool->no_start};
    return call_daemon(tool->client, &call, &tool->arena, &tool->error);
}

char *key_text(struct arena *arena, bytes_t key, size_t most_bytes)
{
    return arena_strdup(arena, hex(key.data, key.len < most_bytes ? key.len : most_bytes).text);
}

json_t *key_json(bytes_t key)
{
    return key.len == DIGEST_SIZE ? json_string(hex(key.data, key.len).text) : json_null();
}
