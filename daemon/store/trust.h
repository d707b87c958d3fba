/* The node's own key, and the keys that it trusts. Loop thread. */
#ifndef DAEMON_STORE_TRUST_H
#define DAEMON_STORE_TRUST_H

#include "base/arena.h"
#include "base/signing.h"

struct settings;

struct trust {
    struct keyring keyring;
    struct key_pair own;
    bool signs;
    struct arena arena;
};

/* Any thread. Reads trusted-keys and signing-key. After a failure `trust` has no key. */
bool trust_read(struct trust *trust, const struct settings *from, struct error *error);
void trust_use(const struct trust *next); /* takes the arena */

struct keyring trust_copy_keys(struct arena *arena);
const struct key_pair *trust_signing_key(void); /* or NULL */

#endif
