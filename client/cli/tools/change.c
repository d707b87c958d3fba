/* kerncache rm, pin and unpin */
#include "base/digest.h"
#include "base/text.h"
#include "client/cli/tools/human.h"
#include "client/cli/tools/selection.h"

#define ACTION(name) ADMIN__CHANGE__ACTION__##name

enum {
    IDS_PER_CALL = 8 /* other callers' look-ups wait behind each call */
};

/* A key that was named must have an entry that the caller may change. */
static bool check_rights(const struct selection *selection, struct tool *tool)
{
    bool changeable = false;
    for (size_t i = 0; tool->argc && i < selection->count; i++) {
        const Admin__Summary *entry = selection->entries[i];
        changeable |= entry->changeable;
        if (i + 1 < selection->count &&
            !memcmp(entry->key.data, selection->entries[i + 1]->key.data, DIGEST_SIZE))
            continue;
        if (!changeable)
            return fail(&tool->error, ERR_DENIED,
                        "%s is an entry of the scope '%s', which you may use but not change",
                        key_text(&tool->arena, entry->key, SHORT_KEY_SIZE), entry->scope);
        changeable = false;
    }
    return true;
}

static bool send_changes(const struct selection *selection, struct tool *tool,
                         Admin__Change__Action action, Admin__Changed *total, uint64_t *spared)
{
    bool spare_pinned = action == ACTION(REMOVE) && !tool->argc && !selection->pinned;
    uint64_t ids[IDS_PER_CALL];
    Admin__Change change = ADMIN__CHANGE__INIT;
    change.action = action;
    change.ids = ids;
    for (size_t i = 0; i < selection->count;) {
        for (change.n_ids = 0; i < selection->count && change.n_ids < COUNT(ids); i++) {
            const Admin__Summary *entry = selection->entries[i];
            if (entry->changeable && entry->pinned && spare_pinned)
                ++*spared;
            else if (entry->changeable)
                ids[change.n_ids++] = entry->id;
        }
        Admin__Changed *done = tool_call(tool, "change", &change.base, &admin__changed__descriptor);
        if (!done)
            return false;
        total->entries += done->entries;
        total->bytes += done->bytes;
    }
    return true;
}

static int apply(struct tool *tool, Admin__Change__Action action, const char *done)
{
    struct selection selection = {0};
    bool all = false;
    int status = selection_parse(&selection, tool, (struct tool_option[]){{"all", &all}, {0}});
    if (status)
        return status;
    if (!tool->argc && !selection.filtered && !all)
        return cli_usage("name a key, a filter, or --all");
    if (tool->argc && all)
        return cli_usage("--all and keys do not go together");
    Admin__Changed total = ADMIN__CHANGED__INIT;
    uint64_t spared = 0;
    if (!selection_fetch(&selection, tool) || !check_rights(&selection, tool) ||
        !send_changes(&selection, tool, action, &total, &spared))
        return cli_fail(&tool->error);
    if (tool->json)
        return json_print(json_pack("{sI sI sI}", "entries", (json_int_t)total.entries, "bytes",
                                    (json_int_t)total.bytes, "spared", (json_int_t)spared));
    printf("%s %s (%s).\n", done, human_entries(&tool->arena, total.entries),
           human_size(&tool->arena, total.bytes));
    if (spared)
        printf("Kept %s pinned; --pinned removes those.\n", human_count(&tool->arena, spared));
    return EXIT_OK;
}

static int remove_entries(struct tool *tool)
{
    return apply(tool, ACTION(REMOVE), "Removed");
}

static int pin_entries(struct tool *tool)
{
    return apply(tool, ACTION(PIN), "Pinned");
}

static int unpin_entries(struct tool *tool)
{
    return apply(tool, ACTION(UNPIN), "Unpinned");
}

int command_rm(int argc, char **argv)
{
    return tool_run(remove_entries, argc, argv);
}

int command_pin(int argc, char **argv)
{
    return tool_run(pin_entries, argc, argv);
}

int command_unpin(int argc, char **argv)
{
    return tool_run(unpin_entries, argc, argv);
}
