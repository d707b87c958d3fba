/* What export and import share: the transfer with the daemon, its progress and its report.
 * Main thread. */
#ifndef CLIENT_CLI_BUNDLE_CLI_TRANSFER_H
#define CLIENT_CLI_BUNDLE_CLI_TRANSFER_H

#include "bundle.pb-c.h"
#include "client/lib/api/call.h"
#include "client/lib/transport/thread.h"
#include "proto/bundle_stream.h"

struct cli_transfer {
    const char *method; /* the method, and the command */
    int progress, json;

    struct arena arena;
    struct bundle_stream daemon;
    struct buf content; /* of the last member that was no output */
    Bundle__Outcome *outcome;

    /* private */
    kc_client *client;
    struct connection *connection; /* set while `watcher` runs */
    struct thread watcher;
    struct error silence; /* why `watcher` ended */
    Bundle__Header *header;
    uint64_t entries, bytes;
    int64_t shown_at;
};

bool cli_transfer_open(struct cli_transfer *transfer, const ProtobufCMessage *body,
                       struct error *error);

/* Count a member that is in `content`, and bytes of an output, towards the progress. */
void cli_transfer_note_member(struct cli_transfer *transfer, const struct member *member);
void cli_transfer_note_bytes(struct cli_transfer *transfer, size_t size);

/* For the daemon's last member, once it is in `content`. Fails as the daemon did. */
bool cli_transfer_take_outcome(struct cli_transfer *transfer, struct error *error);

/* Prints the outcome on `to`, or the error if there is one; frees all. Returns the exit status. */
int cli_transfer_finish(struct cli_transfer *transfer, const char *path, const char *skipped_as,
                        FILE *to, struct error *error);

#endif
