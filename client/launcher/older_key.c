#include "client/launcher/older_key.h"

#include "client/lib/transport/silence.h"

/* Ends with the daemon's error ERR_MISS, unless a remote store has the entry. */
static enum exchange_step ask_to_fetch(struct exchange *exchange, struct error *error)
{
    Wire__Build build = WIRE__BUILD__INIT;
    build.never = true;
    build.checks_previews = true;
    build.quiet = true;
    return exchange_send(exchange, &build.base, error) ? EXCHANGE_CONTINUE : EXCHANGE_FAILED;
}

static enum exchange_step answer(struct exchange *exchange, bool fetch, struct error *error)
{
    Wire__Frame *frame = connection_receive(exchange->connection, &exchange->result->arena,
                                            exchange->deadline, error);
    if (!frame)
        return EXCHANGE_FAILED;
    if (frame->body_case == WIRE__FRAME__BODY_CANDIDATE)
        return exchange_verify(exchange, frame->candidate, false, error);
    if (frame->body_case == WIRE__FRAME__BODY_WAITING)
        return EXCHANGE_CONTINUE;
    if (frame->body_case == WIRE__FRAME__BODY_MISS && fetch && frame->miss->may_fetch)
        return ask_to_fetch(exchange, error);
    error_set(error, ERR_MISS, "no entry fits");
    return EXCHANGE_FAILED;
}

/* The connection is closed after a miss, which ends the request without a trace in `why`. */
static bool look_up(struct exchange *exchange, const struct daemon_address *address, bool fetch,
                    struct error *error)
{
    struct connection *connection = connect_daemon(address, true, exchange->deadline, error);
    if (!connection)
        return false;
    exchange->connection = connection;
    Wire__Acquire acquire = WIRE__ACQUIRE__INIT;
    acquire.request = &exchange->plan->request;
    acquire.label = exchange->plan->label;
    enum exchange_step step =
        exchange_send(exchange, &acquire.base, error) ? EXCHANGE_CONTINUE : EXCHANGE_FAILED;
    while (step == EXCHANGE_CONTINUE)
        step = answer(exchange, fetch, error);
    bool found = step == EXCHANGE_DONE;
    connection->broken |= !found;
    exchange->result->connection = found && exchange->result->hold ? connection : NULL;
    client_put(exchange->client, connection, exchange->result->connection);
    return found;
}

static bool look_up_older(struct exchange *exchange, const struct daemon_address *address,
                          struct error *error)
{
    struct plan *plan = exchange->plan, *older = plan->make_older(plan->older_data);
    if (!older)
        return false;
    exchange->plan = older;
    bool found = look_up(exchange, address, true, error);
    exchange->plan = plan;
    if (found) {
        struct plan newer = *plan;
        *plan = *older;
        *older = newer;
    }
    plan_free(older);
    return found;
}

bool older_key_look_up(struct exchange *exchange)
{
    struct daemon_address address;
    struct error error;
    if (!exchange->plan->make_older || exchange->plan->recache ||
        !client_address(exchange->client, &address, &error))
        return false;
    exchange->connection = NULL;
    if (look_up(exchange, &address, false, &error))
        return true;
    if (error.code == ERR_MISS && look_up_older(exchange, &address, &error))
        return true;
    /* acquire_run() outlasts a daemon that restarts. It would only wait again for one that did not
     * start or does not answer. */
    if (exchange->connection && !silence_caused(&error))
        return false;
    exchange->result->error = error;
    return true;
}
