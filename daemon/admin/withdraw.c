/* The method "withdraw". */
#include "base/container_of.h"
#include "daemon/admin/call.h"
#include "daemon/remote/remote.h"

struct withdraw_call {
    struct remote_withdrawal withdrawal;
    struct admin_call *call;
};

static void on_withdrawn(struct remote_withdrawal *withdrawal)
{
    struct admin_call *call = container_of(withdrawal, struct withdraw_call, withdrawal)->call;
    Bundle__Withdrawn withdrawn = BUNDLE__WITHDRAWN__INIT;
    withdrawn.deleted = withdrawal->deleted;
    withdrawn.dropped = withdrawal->dropped;
    if (withdrawal->error.code)
        call_fail(call, &withdrawal->error);
    else
        call_reply(call, &withdrawn.base, NULL);
}

static bool start(struct admin_call *call, const Bundle__Withdraw *body, struct error *error)
{
    size_t count = body->keys.len / DIGEST_SIZE;
    if (!count || body->keys.len % DIGEST_SIZE)
        return fail(error, ERR_INVALID, "a key has %d bytes", DIGEST_SIZE);
    if (count > BUNDLE__WITHDRAW__LIMIT__MOST_KEYS)
        return fail(error, ERR_LIMIT, "one call withdraws at most %d keys",
                    BUNDLE__WITHDRAW__LIMIT__MOST_KEYS);
    struct withdraw_call *state = arena_alloc(&call->arena, sizeof *state);
    if (!state)
        return fail_memory(error);
    *state = (struct withdraw_call){
        .withdrawal = {.peer = &call->peer, .keys = body->keys, .done = on_withdrawn},
        .call = call};
    return remote_withdraw(&state->withdrawal, error);
}

void call_withdraw(struct admin_call *call, const Bundle__Withdraw *body)
{
    struct error error;
    if (!start(call, body, &error))
        call_fail(call, &error);
}
