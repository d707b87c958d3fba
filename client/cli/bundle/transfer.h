/* What export and import share: the transfer with the daemon, its progress and its report.
 * Main thread. */
#ifndef CLIENT_CLI_BUNDLE_TRANSFER_H
#define CLIENT_CLI_BUNDLE_TRANSFER_H

#include "bundle.pb-c.h"
#include "client/lib/api/call.h"
#include "proto/bundle_stream.h"

struct courier {
    const char *verb; /* the method, and the command */
    int progress, json;

    struct arena arena;
    struct duplex daemon;
    struct buf content; /* of the last member that was no output */
    Bundle__Outcome *outcome;

    /* private */
    kc_client *client;
    Bundle__Header *header;
    uint64_t entries, bytes;
    int64_t shown_at;
};

bool courier_open(struct courier *courier, const ProtobufCMessage *body, struct error *error);

/* Count a member that is in `content`, and bytes of an output, towards the progress. */
void courier_note_member(struct courier *courier, const struct member *member);
void courier_note_bytes(struct courier *courier, size_t size);

/* For the daemon's last member, once it is in `content`. Fails as the daemon did. */
bool courier_take_outcome(struct courier *courier, struct error *error);

/* Prints the outcome on `to`, or the error if there is one; frees all. Returns the exit status. */
int courier_finish(struct courier *courier, const char *path, const char *skipped_as, FILE *to,
                   struct error *error);

#endif
