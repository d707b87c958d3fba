#include "client/cli/tools/selection.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/tools/entry_fields.h"

#include <fnmatch.h>
#include <stdlib.h>

static const char *const kinds[] = {[WIRE__KIND__KIND_UNKNOWN] = "unknown",
                                    [WIRE__KIND__KIND_MODULE] = "module",
                                    [WIRE__KIND__KIND_COMMAND] = "command",
                                    [WIRE__KIND__KIND_GROUP] = "group"};

const char *selection_entry_kind(const Admin__Summary *entry)
{
    return kinds[entry->kind < COUNT(kinds) ? entry->kind : 0];
}

json_t *selection_entry_json(const Admin__Summary *entry)
{
    return json_pack("{so so so ss so so sI sI sI sI sI sI sb so}", "key", key_json(entry->key),
                     "id", json_sprintf("%016jx", (uintmax_t)entry->id), "label",
                     json_lossy(entry->label), "kind", selection_entry_kind(entry), "program",
                     json_lossy(entry->program), "scope", json_lossy(entry->scope), "bytes",
                     (json_int_t)entry->size, "cost_ms", (json_int_t)entry->cost_ms, "peak_memory",
                     (json_int_t)entry->peak_memory, "created_ms", (json_int_t)entry->created_ms,
                     "used_ms", (json_int_t)entry->used_ms, "hits", (json_int_t)entry->hits,
                     "pinned", entry->pinned, "fields", entry_fields_json(entry));
}

static bool parse_kind(const char *text, uint64_t *kind, struct error *error)
{
    for (*kind = 1; *kind < COUNT(kinds); ++*kind)
        if (!strcasecmp(text, kinds[*kind]))
            return true;
    return fail(error, ERR_INVALID, "'%s' is not module, command or group", text);
}

int selection_parse(struct selection *selection, struct tool *tool, const struct tool_option *own)
{
    const struct tool_option filters[] = {
        {"label", &selection->filtered, &selection->label},
        {"program", &selection->filtered, &selection->program},
        {"scope", &selection->filtered, &selection->scope},
        {"kind", &selection->filtered, NULL, &selection->kind, parse_kind},
        {"unused", &selection->filtered, NULL, &selection->unused_ms, parse_duration},
        {"larger", &selection->filtered, NULL, &selection->larger, parse_size},
        {"pinned", &selection->pinned},
        {0}};
    int status = tool_parse(tool, filters, own, true);
    selection->filtered |= selection->pinned;
    for (int i = 0; i < tool->argc && !status; i++) {
        const char *key = tool->argv[i];
        if (!*key || key[strspn(key, "0123456789abcdefABCDEF")] || strlen(key) > 2 * DIGEST_SIZE)
            status =
                cli_usage("'%s' is not a key or the start of one; --label chooses by name", key);
    }
    return status;
}

static bool matches(const char *pattern, const char *text)
{
    return !pattern || !strcmp(pattern, text) || !fnmatch(pattern, text, 0);
}

static bool passes(const struct selection *selection, const Admin__Summary *entry)
{
    return matches(selection->label, entry->label) && matches(selection->program, entry->program) &&
           matches(selection->scope, entry->scope) &&
           (!selection->kind || selection->kind == entry->kind) &&
           (!selection->unused_ms ||
            entry->used_ms + selection->unused_ms <= (uint64_t)wall_ms()) &&
           (!selection->larger || entry->size > selection->larger) &&
           (!selection->pinned || entry->pinned);
}

static bool fail_ambiguous(struct tool *tool, const char *prefix, const Admin__Summary *one,
                           const Admin__Summary *other)
{
    size_t size = strlen(prefix) / 2 + SHORT_KEY_SIZE;
    return fail(&tool->error, ERR_INVALID,
                "'%s' is ambiguous: it starts both %s (%.200s) and %s (%.200s)", prefix,
                key_text(&tool->arena, one->key, size), one->label,
                key_text(&tool->arena, other->key, size), other->label);
}

static bool fetch_prefix(struct selection *selection, struct tool *tool, char *prefix)
{
    Admin__Listing listing = ADMIN__LISTING__INIT;
    listing.prefix = prefix;
    listing.descriptions = selection->with_fields;
    const Admin__Summary *first = NULL;
    for (bool more = true; more;) {
        Admin__Entries *page = tool_call(tool, "list", &listing.base, &admin__entries__descriptor);
        if (!page)
            return false;
        for (size_t i = 0; i < page->n_entries; i++) {
            Admin__Summary *entry = page->entries[i];
            if (entry->key.len != DIGEST_SIZE)
                return fail(&tool->error, ERR_PROTOCOL, "the reply to 'list' is malformed");
            first = first ? first : entry;
            if (*prefix && memcmp(first->key.data, entry->key.data, DIGEST_SIZE))
                return fail_ambiguous(tool, prefix, first, entry);
            if (passes(selection, entry))
                ARENA_PUSH(&tool->arena, selection->entries, selection->count, entry);
            listing.after_key = entry->key;
            listing.after_id = entry->id;
        }
        more = page->more && page->n_entries;
    }
    if (!first && *prefix)
        return fail(&tool->error, ERR_INVALID, "no entry has a key that starts with '%s'", prefix);
    return true;
}

static int by_key(const void *a, const void *b)
{
    const Admin__Summary *one = *(Admin__Summary *const *)a, *other = *(Admin__Summary *const *)b;
    int order = memcmp(one->key.data, other->key.data, DIGEST_SIZE);
    return order ? order : (one->id > other->id) - (one->id < other->id);
}

static void drop_repeats(struct selection *selection)
{
    qsort(selection->entries, selection->count, sizeof *selection->entries, by_key);
    size_t kept = 1;
    for (size_t i = 1; i < selection->count; i++)
        if (selection->entries[i]->id != selection->entries[kept - 1]->id)
            selection->entries[kept++] = selection->entries[i];
    selection->count = kept;
}

bool selection_fetch(struct selection *selection, struct tool *tool)
{
    if (!tool->argc && !fetch_prefix(selection, tool, ""))
        return false;
    for (int i = 0; i < tool->argc; i++)
        if (!fetch_prefix(selection, tool, tool->argv[i]))
            return false;
    if (tool->argc > 1 && selection->count)
        drop_repeats(selection);
    if (tool->arena.failed)
        return fail_memory(&tool->error);
    return true;
}
