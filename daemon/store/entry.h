/* An entry in memory: immutable, and shared by counting references. It may be made on any thread,
 * and is then handed to the loop. */
#ifndef DAEMON_STORE_ENTRY_H
#define DAEMON_STORE_ENTRY_H

#include "base/digest.h"
#include "daemon/access/scope.h"
#include "proto/frame.h"

struct entry {
    uint64_t id; /* names its folder */
    struct digest key;
    char scope[SCOPE_SIZE];
    Wire__Entry *wire;
    const char *lower_store; /* the folder of the store that has it, or NULL for the daemon's own */

    const uint8_t **digests; /* of the manifest's files, then of the outputs */
    size_t digest_count;
    int64_t used_ms;

    size_t references;
    struct arena arena; /* holds the entry itself too */
};

uint64_t entry_new_id(void);

/* With a new id, one reference, and no `wire` yet. NULL if memory ran out. */
struct entry *entry_new(const char *scope);

/* Once `wire` is whole, and has passed entry_check(): sets `key` and `digests`. */
bool entry_finish(struct entry *entry, struct error *error);

/* For a message from a disk or a network. The outputs must have their digests. */
bool entry_check(const Wire__Entry *wire, struct error *error);

uint64_t entry_output_bytes(const struct entry *entry);

struct entry *entry_ref(struct entry *entry); /* both take NULL */
void entry_unref(struct entry *entry);

#endif
