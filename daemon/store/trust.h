/* The node's own key, and the keys that it trusts. Loop thread. */
#ifndef DAEMON_STORE_TRUST_H
#define DAEMON_STORE_TRUST_H

#include "base/arena.h"
#include "base/signing.h"

/* Follows trusted-keys and signing-key. After a failure no key is trusted. */
bool trust_configure(struct error *error);

struct keyring trust_copy_keys(struct arena *arena);
const struct key_pair *trust_signing_key(void); /* or NULL */

#endif
