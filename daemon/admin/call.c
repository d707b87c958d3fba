#include "daemon/admin/call.h"

#include "base/container_of.h"
#include "base/text.h"
#include "daemon/store/store.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define METHOD(name, type, descriptor)                \
    static void start_##name(struct admin_call *call) \
    {                                                 \
        call_##name(call, call->body);                \
    }
#include "daemon/admin/methods.def"
#undef METHOD

static const struct method {
    const char *name;
    const ProtobufCMessageDescriptor *type;
    void (*start)(struct admin_call *call);
} methods[] = {
#define METHOD(method, body_type, descriptor) \
    {.name = #method, .type = &(descriptor), .start = start_##method},
#include "daemon/admin/methods.def"
};

void call_list_methods(struct arena *arena, struct strings *names)
{
    for (size_t i = 0; i < COUNT(methods); i++)
        strings_add(arena, names, methods[i].name);
}

static void end_call(struct admin_call *call, const ProtobufCMessage *message,
                     const struct descriptors *descriptors)
{
    if (!call_is_orphan(call)) {
        call->reply_to.ended(call->reply_to.data);
        loop_channel_send(call->reply_to.channel, message, descriptors);
    }
    descriptors_close(&call->descriptors);
    arena_free(&call->arena);
    free(call);
}

void call_fail(struct admin_call *call, const struct error *error)
{
    Wire__Error message = error_message(error);
    end_call(call, &message.base, NULL);
}

void call_refuse(struct admin_call *call, enum error_code code, const char *format, ...)
{
    struct error error = {.code = code};
    va_list args;
    va_start(args, format);
    vsnprintf(error.message, sizeof error.message, format, args);
    va_end(args);
    call_fail(call, &error);
}

void call_reply(struct admin_call *call, const ProtobufCMessage *reply,
                const struct descriptors *descriptors)
{
    Wire__Reply message = WIRE__REPLY__INIT;
    if (reply && !call->arena.failed)
        message.body = message_pack(&call->arena, reply);
    message.descriptors = descriptors ? descriptors->count : 0;
    if (!reply || call->arena.failed)
        call_fail(call, &out_of_memory);
    else
        end_call(call, &message.base, descriptors);
}

void *call_message(struct admin_call *call, const ProtobufCMessageDescriptor *type)
{
    void *message = arena_raw(&call->arena, type->sizeof_message);
    if (message)
        protobuf_c_message_init(type, message);
    return message;
}

static void run_query(struct task *task, struct db *db)
{
    struct admin_call *call = container_of(task, struct admin_call, task);
    call->reply = call->query(call, db);
}

static void end_query(struct task *task, const struct error *error)
{
    struct admin_call *call = container_of(task, struct admin_call, task);
    if (error)
        call_fail(call, error);
    else if (call->finish && call->reply)
        call->finish(call, call->reply);
    else
        call_reply(call, call->reply, NULL);
}

void call_query(struct admin_call *call,
                ProtobufCMessage *(*query)(struct admin_call *call, struct db *db),
                void (*finish)(struct admin_call *call, ProtobufCMessage *reply))
{
    call->query = query;
    call->finish = finish;
    call->task = (struct task){.run = run_query, .done = end_query, .verify = true};
    store_submit(&call->task);
}

bool call_is_orphan(const struct admin_call *call)
{
    return !call->reply_to.channel;
}

void call_orphan(struct admin_call *call)
{
    call->reply_to = (struct reply_to){0};
}

static const struct method *find_method(struct admin_call *call, const Wire__Call *message,
                                        struct error *error)
{
    if (!loop_channel_take_descriptors(call->reply_to.channel, message->descriptors,
                                       &call->descriptors, error))
        return NULL;
    for (const struct method *method = methods; method < methods + COUNT(methods); method++) {
        if (strcmp(method->name, message->method))
            continue;
        call->body = message_unpack(&call->arena, method->type, message->body);
        if (call->body)
            return method;
        error_set(error, ERR_PROTOCOL, "the body of the call '%s' is malformed", method->name);
        return NULL;
    }
    error_set(error, ERR_PROTOCOL, "the daemon, release %s, has no method '%s'", KERNCACHE_VERSION,
              message->method);
    return NULL;
}

bool call_open(struct admin_call **slot, const struct reply_to *reply_to, const struct peer *peer,
               const Wire__Call *message, struct arena *arena, struct error *error)
{
    struct admin_call *call = calloc(1, sizeof *call);
    *slot = call;
    if (!call)
        return fail_memory(error);
    call->peer = *peer;
    call->reply_to = *reply_to;
    call->arena = *arena;
    *arena = (struct arena){0};
    const struct method *method = find_method(call, message, error);
    if (method)
        method->start(call);
    else
        call_fail(call, error);
    return true;
}
