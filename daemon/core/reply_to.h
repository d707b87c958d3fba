/* What a request or a call knows of its client's session. Loop thread. */
#ifndef DAEMON_CORE_REPLY_TO_H
#define DAEMON_CORE_REPLY_TO_H

#include "daemon/core/loop_channel.h"

/* Plain data, which may be copied. It is valid until the session closes. */
struct reply_to {
    struct loop_channel *channel;
    /* The request or call has ended, so the session may start another. */
    void (*ended)(void *data);
    /* Passes the hold on entry `id` to the session, which keeps it until the client releases it. */
    void (*keep_hold)(void *data, uint64_t id);
    void *data;
};

#endif
