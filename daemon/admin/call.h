/* A call in progress: see Call in proto/wire.proto, and methods.def. A call may outlive its client.
 * Loop thread. */
#ifndef DAEMON_ADMIN_CALL_H
#define DAEMON_ADMIN_CALL_H

#include "daemon/access/access.h"
#include "daemon/core/reply_to.h"
#include "daemon/store/index.h"
#include "proto/channel.h"

/* A method, and the tasks that it starts, may use these fields. */
struct admin_call {
    struct peer peer;
    struct arena arena;             /* holds the body; freed with the call */
    struct descriptors descriptors; /* sent with the call; closed with the call */
    const void *body;
    void *state; /* the method's own */

    /* private */
    struct reply_to reply_to; /* zeroed when the client has gone */
    struct task task;
    ProtobufCMessage *(*query)(struct admin_call *call, struct db *db);
    void (*finish)(struct admin_call *call, ProtobufCMessage *reply);
    ProtobufCMessage *reply;
};

#define METHOD(name, type, descriptor) void call_##name(struct admin_call *call, const type *body);
#include "daemon/admin/methods.def"
#undef METHOD

/* Each ends the call and frees it. `descriptors` may be NULL, and stay the caller's. */
void call_reply(struct admin_call *call, const ProtobufCMessage *reply,
                const struct descriptors *descriptors);
void call_fail(struct admin_call *call, const struct error *error);
void call_refuse(struct admin_call *call, enum error_code code, const char *format, ...)
    PRINTF_LIKE(3);

/* Runs `query` on the index thread, then replies with the message that `query` made in the call's
 * arena. To refuse, `query` calls index_fail(). If given, `finish` gets the message on the loop
 * instead, and ends the call itself. */
void call_query(struct admin_call *call,
                ProtobufCMessage *(*query)(struct admin_call *call, struct db *db),
                void (*finish)(struct admin_call *call, ProtobufCMessage *reply));

/* A message with its defaults, in the call's arena, or NULL. */
void *call_message(struct admin_call *call, const ProtobufCMessageDescriptor *type);

bool call_is_orphan(const struct admin_call *call); /* its client has gone */

/* For the session. call_open() moves the arena away, and may end the call before it returns. */
bool call_open(struct admin_call **slot, const struct reply_to *reply_to, const struct peer *peer,
               const Wire__Call *message, struct arena *arena, struct error *error);
void call_orphan(struct admin_call *call);
void call_list_methods(struct arena *arena, struct strings *names);

#endif
