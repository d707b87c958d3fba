/* Calls a method of the daemon, for the commands of the CLI. Any thread. */
#ifndef CLIENT_LIB_API_CALL_H
#define CLIENT_LIB_API_CALL_H

#include "client/lib/api/client.h"

struct daemon_call {
    const char *method;
    const ProtobufCMessage *body;
    const ProtobufCMessageDescriptor *reply_type;
    const struct descriptors *send; /* optional */
    struct descriptors *receive;    /* optional; the caller closes them */
    int timeout_ms;                 /* 0 for a minute */
    bool no_start;                  /* fail rather than start a daemon on demand */
};

/* The reply, in the arena, or NULL. */
void *call_daemon(kc_client *client, const struct daemon_call *call, struct arena *arena,
                  struct error *error);

/* Counts a command that ran without the cache. It neither waits nor starts a daemon. */
void call_count_bypass(kc_client *client, const Wire__Uncached *uncached);

#endif
