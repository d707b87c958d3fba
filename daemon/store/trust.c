#include "daemon/store/trust.h"

#include "daemon/core/settings.h"

static struct arena storage;
static struct keyring trusted;
static struct key_pair own;
static bool signs;

static bool load(struct error *error)
{
    for (size_t i = 0; i < settings->trusted_keys.count; i++) {
        const char *item = settings->trusted_keys.items[i];
        struct public_key key;
        bool ok;
        if (*item == '/')
            ok = public_key_load(item, &key, error);
        else
            ok = public_key_parse(item, &key, error);
        if (!ok)
            return fail_within(error, "trusted-keys, item %zu (a key, or an absolute path)", i + 1);
        ARENA_PUSH(&storage, trusted.keys, trusted.count, key);
    }
    signs = *settings->signing_key;
    if (signs) {
        if (!key_pair_load(settings->signing_key, &own, error))
            return fail_within(error, "signing-key");
        ARENA_PUSH(&storage, trusted.keys, trusted.count, own.public);
    }
    if (storage.failed)
        return fail_memory(error);
    return true;
}

bool trust_configure(struct error *error)
{
    arena_free(&storage);
    storage = (struct arena){0};
    trusted = (struct keyring){0};
    if (load(error))
        return true;
    trusted.count = 0;
    signs = false;
    return false;
}

struct keyring trust_copy_keys(struct arena *arena)
{
    struct public_key *keys = arena_copy(arena, trusted.keys, trusted.count * sizeof *keys);
    return (struct keyring){.keys = keys, .count = keys ? trusted.count : 0};
}

const struct key_pair *trust_signing_key(void)
{
    return signs ? &own : NULL;
}
