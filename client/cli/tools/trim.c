/* kerncache trim */
#include "base/shared_folder/trim.h"

#include "base/shared_folder/url.h"
#include "base/units.h"
#include "client/cli/tools/human.h"
#include "client/cli/tools/tool.h"

#include <stdio.h>

static char *human_files(struct arena *arena, uint64_t count, uint64_t bytes)
{
    return arena_printf(arena, "%s file%s (%s)", human_count(arena, count), count == 1 ? "" : "s",
                        human_size(arena, bytes));
}

static int print_result(struct tool *tool, const struct trim_result *result, bool dry_run)
{
    if (tool->json)
        return json_print(json_pack(
            "{sI sI sI sI sI}", "removed_files", (json_int_t)result->removed_files, "freed_bytes",
            (json_int_t)result->removed_bytes, "leftovers", (json_int_t)result->leftovers, "files",
            (json_int_t)result->files, "bytes", (json_int_t)result->bytes));
    struct arena *arena = &tool->arena;
    printf("%s %s", dry_run ? "Would remove" : "Removed",
           human_files(arena, result->removed_files, result->removed_bytes));
    if (result->leftovers)
        printf(", %s of them unfinished", human_count(arena, result->leftovers));
    printf(". That leaves %s.\n", human_files(arena, result->files, result->bytes));
    return EXIT_OK;
}

static int trim(struct tool *tool)
{
    struct trim_limits limits = {0};
    const struct tool_option options[] = {
        {.name = "max-age", .number = &limits.max_age_ms, .parse = parse_duration},
        {.name = "max-size", .number = &limits.max_bytes, .parse = parse_size},
        {.name = "max-files", .number = &limits.max_files, .parse = parse_count},
        {.name = "dry-run", .on = &limits.dry_run},
        {0}};
    int status = tool_parse(tool, options, NULL, true);
    if (status)
        return status;
    if (tool->argc != 1)
        return cli_usage("name one folder");
    const char *folder = tool->argv[0];
    if (is_folder_url(folder))
        folder = folder_url_path(folder, &tool->arena, &tool->error);
    if (!folder)
        return cli_usage("%s", tool->error.message);
    struct trim_result result;
    bool ok = shared_folder_trim(folder, &limits, &result, &tool->error);
    if (ok || result.files || result.removed_files)
        status = print_result(tool, &result, limits.dry_run);
    return ok ? status : cli_fail(&tool->error);
}

int command_trim(int argc, char **argv)
{
    return tool_run(trim, argc, argv);
}
