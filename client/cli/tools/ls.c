/* kerncache ls */
#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/tools/entry_fields.h"
#include "client/cli/tools/human.h"
#include "client/cli/tools/selection.h"
#include "client/cli/tools/text_table.h"

#include <stdlib.h>

/* Names go up from A; numbers go down from the largest or latest. */
static const struct order {
    const char *name;
    size_t number; /* its offset, or 0 for a name */
} orders[] = {{"used", offsetof(Admin__Summary, used_ms)},
              {"created", offsetof(Admin__Summary, created_ms)},
              {"size", offsetof(Admin__Summary, size)},
              {"cost", offsetof(Admin__Summary, cost_ms)},
              {"hits", offsetof(Admin__Summary, hits)},
              {"label"},
              {"key"}};

struct sorting {
    uint64_t order;
    bool reverse;
};

static bool parse_order(const char *text, uint64_t *order, struct error *error)
{
    for (*order = 0; *order < COUNT(orders); ++*order)
        if (!strcasecmp(text, orders[*order].name))
            return true;
    return fail(error, ERR_INVALID, "'%s' is not used, created, size, cost, hits, label or key",
                text);
}

static uint64_t number_at(const Admin__Summary *entry, size_t offset)
{
    return *(const uint64_t *)((const char *)entry + offset);
}

static int compare(const void *a, const void *b, void *data)
{
    const struct sorting *sorting = data;
    const struct order *order = &orders[sorting->order];
    const Admin__Summary *one = *(Admin__Summary *const *)(sorting->reverse ? b : a);
    const Admin__Summary *other = *(Admin__Summary *const *)(sorting->reverse ? a : b);
    if (order->number && number_at(one, order->number) != number_at(other, order->number))
        return number_at(one, order->number) < number_at(other, order->number) ? 1 : -1;
    int by_label = strcmp(order->name, "label") ? 0 : strverscmp(one->label, other->label);
    return by_label ? by_label : memcmp(one->key.data, other->key.data, DIGEST_SIZE);
}

static json_t *entry_json(const void *entries, size_t at)
{
    return selection_entry_json(((Admin__Summary *const *)entries)[at]);
}

static void print_table(struct arena *arena, const struct selection *selection, size_t count)
{
    Admin__Summary *const *entries = selection->entries;
    const char **fields = entry_fields_summarize(arena, entries, selection->count);
    if (arena->failed)
        return;
    bool scopes = false, pins = false, described = false;
    for (size_t i = 0; i < count; i++) {
        scopes |= strcmp(entries[i]->scope, entries[0]->scope) != 0;
        pins |= entries[i]->pinned;
        described |= *fields[i] != 0;
    }
    struct text_table table = {arena, arena_printf(arena, "llrrrr%c%cl%c", pins ? 'l' : '-',
                                                   scopes ? 'l' : '-', described ? 'l' : '-')};
    text_table_row(&table, "KEY", "PROGRAM", "SIZE", "COST", "HITS", "USED", "PIN", "SCOPE",
                   "LABEL", "FIELDS");
    for (size_t i = 0; i < count; i++) {
        const Admin__Summary *entry = entries[i];
        text_table_row(&table, key_text(arena, entry->key, SHORT_KEY_SIZE), entry->program,
                       human_size(arena, entry->size), human_duration(arena, entry->cost_ms),
                       human_count(arena, entry->hits),
                       human_age(arena, wall_ms() - entry->used_ms), entry->pinned ? "yes" : "",
                       entry->scope, entry->label, fields[i]);
    }
    text_table_print(&table, stdout);
}

static int list(struct tool *tool)
{
    struct selection selection = {0};
    struct sorting sorting = {0};
    uint64_t limit = 0;
    bool keys = false;
    const struct tool_option options[] = {{"sort", .number = &sorting.order, parse_order},
                                          {"reverse", &sorting.reverse},
                                          {"limit", .number = &limit, parse_count},
                                          {"keys", &keys},
                                          {0}};
    int status = selection_parse(&selection, tool, options);
    if (status)
        return status;
    if (keys && tool->json)
        return cli_usage("--keys and --json do not go together");
    selection.with_fields = !keys;
    if (!selection_fetch(&selection, tool))
        return cli_fail(&tool->error);
    if (selection.count)
        qsort_r(selection.entries, selection.count, sizeof *selection.entries, compare, &sorting);
    size_t count = limit && limit < selection.count ? limit : selection.count;
    if (tool->json)
        return json_print_each(selection.entries, count, entry_json);
    for (size_t i = 0; keys && i < count; i++)
        puts(hex(selection.entries[i]->key.data, DIGEST_SIZE).text);
    if (!keys)
        print_table(&tool->arena, &selection, count);
    return EXIT_OK;
}

int command_ls(int argc, char **argv)
{
    return tool_run(list, argc, argv);
}
