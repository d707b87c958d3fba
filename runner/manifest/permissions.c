#include "runner/manifest/permissions.h"

#include "base/host.h"
#include "proto/facts.h"

static void add_access_row(struct arena *arena, const struct traced_path *traced, struct row row,
                           struct row_list *rows)
{
    unsigned implied = 0;
    if (row.kind == ROW_FILE || row.kind == ROW_LISTING)
        implied |= USE_MAY_READ;
    /* gcc asks for X_OK on each folder of its search path, and the rows of what it then seeks there
     * fail in a folder that is closed. */
    if (traced->uses & USE_EXEC || row.kind == ROW_FOLDER || row.kind == ROW_LISTING)
        implied |= USE_MAY_EXECUTE;
    unsigned open = traced->uses & USES_ACCESS & ~(implied & traced->granted);
    if (!open)
        return;
    const unsigned rights[] = {USE_MAY_READ, USE_MAY_WRITE, USE_MAY_EXECUTE};
    char value[sizeof "+r+w+x"] = "", *end = value;
    for (size_t i = 0; i < 3; i++) {
        if (open & rights[i]) {
            *end++ = traced->granted & rights[i] ? '+' : '-';
            *end++ = "rwx"[i];
        }
    }
    row.kind = ROW_ACCESS;
    row.value = arena_strdup(arena, value);
    ARENA_PUSH(arena, rows->items, rows->count, row);
}

void permissions_add_path_rows(struct arena *arena, const struct traced_path *traced,
                               struct row row, struct row_list *rows)
{
    if (row.kind == ROW_ABSENT || row.kind == ROW_LINK)
        return;
    row.flags = 0;
    row.condition = true;
    add_access_row(arena, traced, row, rows);
    if (row.kind == ROW_LISTING && traced->types) {
        row.kind = ROW_TYPES;
        row.value = traced->types;
        ARENA_PUSH(arena, rows->items, rows->count, row);
    }
}

void permissions_add_host_rows(const struct trace *trace, struct row_list *rows)
{
    struct row row = {.kind = ROW_HOST, .condition = true};
    if (trace->asked_system) {
        row.path = HOST_SYSTEM;
        row.value = host_system(trace->arena);
        ARENA_PUSH(trace->arena, rows->items, rows->count, row);
    }
    if (trace->asked_user) {
        row.path = HOST_USER;
        row.value = host_user(trace->arena);
        ARENA_PUSH(trace->arena, rows->items, rows->count, row);
    }
}
