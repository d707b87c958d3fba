/* kerncache verify */
#include "base/clock.h"
#include "client/cli/status_line.h"
#include "client/cli/tools/human.h"
#include "client/cli/tools/selection.h"

#include <unistd.h>

enum {
    REDRAW_MS = 100
};

struct verify_totals {
    uint64_t checked, bytes, damaged;
    json_t *damage; /* with --json */
};

/* Each entry gets its own arena, since a store may have hundreds of thousands of entries. */
static bool check_entry(struct tool *tool, const Admin__Summary *entry,
                        struct verify_totals *totals)
{
    struct arena arena = {0};
    Admin__Id id = ADMIN__ID__INIT;
    id.id = entry->id;
    struct daemon_call call = {"verify", &id.base, &admin__verdict__descriptor,
                               .timeout_ms = TOOL_LONG_WAIT_MS};
    const Admin__Verdict *verdict = call_daemon(tool->client, &call, &arena, &tool->error);
    if (!verdict) {
        error_prefix(&tool->error, "verify %s", key_text(&arena, entry->key, SHORT_KEY_SIZE));
    } else if (!verdict->gone) {
        totals->checked++;
        totals->bytes += entry->size;
        totals->damaged += *verdict->damage != 0;
    }
    if (verdict && *verdict->damage && tool->json) {
        json_t *object = selection_entry_json(entry);
        json_object_set_new(object, "damage", json_lossy(verdict->damage));
        json_array_append_new(totals->damage, object);
    } else if (verdict && *verdict->damage) {
        status_line_clear();
        printf("%s  %s: %s\n", key_text(&arena, entry->key, SHORT_KEY_SIZE),
               human_text(&arena, entry->label, SIZE_MAX, NULL),
               human_text(&arena, verdict->damage, SIZE_MAX, NULL));
    }
    arena_free(&arena);
    return verdict;
}

static bool check_all(struct tool *tool, const struct selection *selection,
                      struct verify_totals *totals)
{
    struct arena *arena = &tool->arena;
    uint64_t total = 0;
    for (size_t i = 0; i < selection->count; i++)
        total += selection->entries[i]->size;
    bool ok = true, on_terminal = isatty(STDERR_FILENO);
    int64_t due = 0;
    for (size_t i = 0; ok && i < selection->count; i++) {
        if (on_terminal && now_ms() >= due) {
            due = now_ms() + REDRAW_MS;
            status_line_show(
                arena_printf(arena, "verifying %s of %s, %s of %s", human_count(arena, i + 1),
                             human_entries(arena, selection->count),
                             human_size(arena, totals->bytes), human_size(arena, total)));
        }
        ok = check_entry(tool, selection->entries[i], totals);
    }
    status_line_clear();
    return ok;
}

static int verify(struct tool *tool)
{
    struct selection selection = {.with_fields = true};
    int status = selection_parse(&selection, tool, NULL);
    if (status)
        return status;
    struct verify_totals totals = {.damage = json_array()};
    if (!selection_fetch(&selection, tool) || !check_all(tool, &selection, &totals))
        status = cli_fail(&tool->error);
    else if (tool->json)
        status = json_print(json_pack("{sI sI sO}", "entries", (json_int_t)totals.checked, "bytes",
                                      (json_int_t)totals.bytes, "damaged", totals.damage));
    else
        printf("Verified %s (%s): %s damaged%s.\n", human_entries(&tool->arena, totals.checked),
               human_size(&tool->arena, totals.bytes),
               totals.damaged ? human_count(&tool->arena, totals.damaged) : "none",
               totals.damaged ? " and removed" : "");
    json_decref(totals.damage);
    return totals.damaged ? EXIT_FAILED : status;
}

int command_verify(int argc, char **argv)
{
    return tool_run(verify, argc, argv);
}
