#include "runner/manifest/file_times.h"

#include "base/text.h"

/* Whether clang may have compared the file with what a precompiled header says of it. */
static bool may_be_compared(const struct traced_path *traced)
{
    if (traced->dropped || traced->target.type != FILE_TYPE_REGULAR || traced->operand)
        return false;
    if (!traced->absolute || !(traced->uses & USE_PROBE) || traced->uses & USES_CHANGING)
        return false;
    if (traced_path_is_read(traced))
        return traced->text;
    return strchr(path_name(traced->path), '.') ? !ends_with(traced->path, ".o")
                                                : !traced->target.executable;
}

void file_times_add_rows(struct build *build, struct row_list *rows)
{
    bool makes = request_fact(build->request, FACT_TIMES);
    if (!makes && !build->reads_clang_header)
        return;
    const Wire__Command *command = build->request->commands[0];
    bool with_time = !strings_contain(command->argv, command->n_argv, "-fno-pch-timestamp");
    EACH_TRACED_PATH (&build->trace, traced) {
        /* To name the distribution, clang reads /etc/os-release and the like. */
        if (path_below(traced->path, "/etc") || ends_with(traced->path, "/os-release"))
            continue;
        if (!(makes && traced->text) && !(build->reads_clang_header && may_be_compared(traced)))
            continue;
        struct row row = {.kind = ROW_HOST,
                          .path = traced->path,
                          .value = file_time_text(&build->arena, &traced->target, with_time),
                          .condition = !makes};
        ARENA_PUSH(&build->arena, rows->items, rows->count, row);
    }
}
