/* kerncache withdraw */
#include "base/digest.h"
#include "bundle.pb-c.h"
#include "client/cli/tools/human.h"
#include "client/cli/tools/selection.h"

struct keys {
    struct digest *items;
    size_t count;
};

static void add_key(struct tool *tool, struct keys *keys, const void *bytes)
{
    struct digest key;
    memcpy(&key, bytes, sizeof key);
    for (size_t i = 0; i < keys->count; i++)
        if (digest_equal(&keys->items[i], &key))
            return;
    ARENA_PUSH(&tool->arena, keys->items, keys->count, key);
}

/* Moves them out of the operands. This node need not have an entry for a whole key. */
static void take_whole_keys(struct tool *tool, struct keys *keys)
{
    int kept = 0;
    for (int i = 0; i < tool->argc; i++) {
        struct digest key;
        size_t size = strlen(tool->argv[i]);
        if (size == 2 * DIGEST_SIZE &&
            !sodium_hex2bin(key.bytes, DIGEST_SIZE, tool->argv[i], size, NULL, NULL, NULL))
            add_key(tool, keys, &key);
        else
            tool->argv[kept++] = tool->argv[i];
    }
    tool->argc = kept;
}

static bool choose_keys(struct selection *selection, struct tool *tool, struct keys *keys)
{
    if (!selection->filtered)
        take_whole_keys(tool, keys);
    if ((tool->argc || selection->filtered) && !selection_fetch(selection, tool))
        return false;
    for (size_t i = 0; i < selection->count; i++)
        add_key(tool, keys, selection->entries[i]->key.data);
    if (tool->arena.failed)
        return fail_memory(&tool->error);
    if (!keys->count)
        return fail(&tool->error, ERR_INVALID, "no entry on this node passes the filters");
    return true;
}

static bool send_keys(struct tool *tool, struct keys keys, Bundle__Withdrawn *total)
{
    const size_t most = BUNDLE__WITHDRAW__LIMIT__MOST_KEYS;
    tool->timeout_ms = TOOL_LONG_WAIT_MS;
    for (size_t sent = 0; sent < keys.count; sent += most) {
        size_t count = keys.count - sent < most ? keys.count - sent : most;
        Bundle__Withdraw withdraw = BUNDLE__WITHDRAW__INIT;
        withdraw.keys = bytes_of(keys.items + sent, count * DIGEST_SIZE);
        const Bundle__Withdrawn *done =
            tool_call(tool, "withdraw", &withdraw.base, &bundle__withdrawn__descriptor);
        if (!done)
            return false;
        total->deleted += done->deleted;
        total->dropped += done->dropped;
    }
    return true;
}

static int withdraw_keys(struct tool *tool)
{
    struct selection selection = {0};
    int status = selection_parse(&selection, tool, NULL);
    if (status)
        return status;
    if (!tool->argc && !selection.filtered)
        return cli_usage("name a key or a filter");
    struct keys keys = {0};
    Bundle__Withdrawn total = BUNDLE__WITHDRAWN__INIT;
    if (!choose_keys(&selection, tool, &keys))
        return cli_fail(&tool->error);
    if (!send_keys(tool, keys, &total))
        return cli_fail(&tool->error);
    if (tool->json)
        return json_print(json_pack("{sI sI sI}", "keys", (json_int_t)keys.count, "deleted",
                                    (json_int_t)total.deleted, "dropped",
                                    (json_int_t)total.dropped));
    printf("Withdrew %zu %s: deleted %s from remote stores, and %s here.\n", keys.count,
           keys.count == 1 ? "key" : "keys", human_entries(&tool->arena, total.deleted),
           human_entries(&tool->arena, total.dropped));
    printf("Other nodes drop their copies at their next poll (remote-poll).\n");
    return EXIT_OK;
}

int command_withdraw(int argc, char **argv)
{
    return tool_run(withdraw_keys, argc, argv);
}
