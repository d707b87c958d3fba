#include "daemon/store/trust.h"

#include "daemon/core/settings.h"

static struct trust current;

static bool load(struct trust *trust, const struct settings *from, struct error *error)
{
    for (size_t i = 0; i < from->trusted_keys.count; i++) {
        const char *item = from->trusted_keys.items[i];
        struct public_key key;
        bool ok;
        if (*item == '/')
            ok = public_key_load(item, &key, error);
        else
            ok = public_key_parse(item, &key, error);
        if (!ok)
            return fail_within(error, "trusted-keys, item %zu (a key, or an absolute path)", i + 1);
        ARENA_PUSH(&trust->arena, trust->keyring.keys, trust->keyring.count, key);
    }
    trust->signs = *from->signing_key;
    if (trust->signs) {
        if (!key_pair_load(from->signing_key, &trust->own, error))
            return fail_within(error, "signing-key");
        ARENA_PUSH(&trust->arena, trust->keyring.keys, trust->keyring.count, trust->own.public);
    }
    if (trust->arena.failed)
        return fail_memory(error);
    return true;
}

bool trust_read(struct trust *trust, const struct settings *from, struct error *error)
{
    *trust = (struct trust){0};
    if (load(trust, from, error))
        return true;
    trust->keyring.count = 0;
    trust->signs = false;
    return false;
}

void trust_use(const struct trust *next)
{
    arena_free(&current.arena);
    current = *next;
}

struct keyring trust_copy_keys(struct arena *arena)
{
    const struct keyring *trusted = &current.keyring;
    struct public_key *keys = arena_copy(arena, trusted->keys, trusted->count * sizeof *keys);
    return (struct keyring){.keys = keys, .count = keys ? trusted->count : 0};
}

const struct key_pair *trust_signing_key(void)
{
    return current.signs ? &current.own : NULL;
}
