/* kerncache gc */
#include "client/cli/tools/human.h"
#include "client/cli/tools/views.h"

static int collect(struct tool *tool)
{
    int status = tool_parse(tool, NULL, NULL, false);
    if (status)
        return status;
    tool->timeout_ms = TOOL_LONG_WAIT_MS;
    const Admin__Changed *freed = tool_call(tool, "gc", NULL, &admin__changed__descriptor);
    const Admin__Stats *stats =
        freed ? tool_call(tool, "stats", NULL, &admin__stats__descriptor) : NULL;
    if (!stats)
        return cli_fail(&tool->error);
    uint64_t entries = stats_figure(stats, "entries"), bytes = stats_figure(stats, "bytes");
    uint64_t retired = stats_figure(stats, "retired_bytes");
    if (tool->json)
        return json_print(json_pack("{sI sI sI sI sI}", "evicted", (json_int_t)freed->entries,
                                    "freed_bytes", (json_int_t)freed->bytes, "entries",
                                    (json_int_t)entries, "bytes", (json_int_t)bytes,
                                    "retired_bytes", (json_int_t)retired));
    struct arena *arena = &tool->arena;
    printf("Evicted %s and freed %s. The store holds %s (%s).\n",
           human_entries(arena, freed->entries), human_size(arena, freed->bytes),
           human_entries(arena, entries), human_size(arena, bytes));
    if (retired)
        printf("Another %s goes once its paths are out of use.\n", human_size(arena, retired));
    return EXIT_OK;
}

int command_gc(int argc, char **argv)
{
    return tool_run(collect, argc, argv);
}
