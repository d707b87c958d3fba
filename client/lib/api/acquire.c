#include "client/lib/api/acquire.h"

#include "base/clock.h"
#include "base/host.h"
#include "client/lib/api/lease.h"
#include "client/lib/api/local_build.h"
#include "client/lib/api/receipt.h"
#include "client/lib/transport/ancestors.h"
#include "client/lib/transport/silence.h"
#include "client/lib/transport/start.h"

#include <sys/socket.h>
#include <unistd.h>

enum {
    RESTART_MS = 5000,
    MOST_LOSSES = 8
};

/* Only the caller's own daemon builds with the caller's variables, which may hold secrets. */
static void withhold_variables(struct exchange *exchange, Wire__Context *context)
{
    struct ucred daemon;
    socklen_t size = sizeof daemon;
    int fd = exchange->connection->channel.fd;
    if (!getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &daemon, &size) && daemon.uid == geteuid())
        return;
    struct strings kept = {0};
    for (size_t i = 0; i < context->n_environment; i++)
        if (variable_is_inherited(context->environment[i]))
            strings_add(&exchange->result->arena, &kept, context->environment[i]);
    context->environment = kept.items;
    context->n_environment = kept.count;
    context->whole_environment = false;
}

static bool ask_to_build(struct exchange *exchange, const Wire__Miss *miss, struct error *error)
{
    struct plan *plan = exchange->plan;
    struct arena *arena = &exchange->result->arena;
    exchange->result->key = hex(miss->key.data, miss->key.len);
    if (exchange->missed)
        exchange->missed(exchange->data);
    Wire__Build build = WIRE__BUILD__INIT;
    Wire__Context sent = WIRE__CONTEXT__INIT;
    if (plan->request.kind == WIRE__KIND__KIND_MODULE && !plan->require_hit && !plan->builds_here) {
        sent = plan->context;
        withhold_variables(exchange, &sent);
        build.context = &sent;
        build.view = host_view(arena);
    } else if (!plan->request.n_sources) { /* only so that `why` can name the folders */
        sent.slots = plan->context.slots;
        sent.n_slots = plan->context.n_slots;
        build.context = &sent;
    }
    build.description = plan->description;
    build.probe = plan->probe;
    build.no_wait = plan->no_wait;
    build.no_queue = plan->no_queue;
    build.never = plan->require_hit;
    build.checks_previews = true;
    build.may_replace_daemon =
        exchange->connection->on_demand && !plan->require_hit && !start_daemon_has_succeeded();
    build.thread = plan->thread;
    build.blocking = plan->blocking || build.thread == (uint32_t)gettid();
    ancestors_describe(arena, &build);
    return exchange_send(exchange, &build.base, error);
}

static enum exchange_step use_lease(struct exchange *exchange, uint32_t heartbeat_ms,
                                    struct error *error)
{
    bool ok;
    if (exchange->plan->request.kind == WIRE__KIND__KIND_GROUP)
        ok = lease_begin(exchange, heartbeat_ms, error);
    else
        ok = local_build_run(exchange, heartbeat_ms, error);
    if (!ok && exchange->connection)
        exchange->connection->broken =
            true; /* once it closes, the daemon gives a waiter the lease */
    return ok ? EXCHANGE_DONE : EXCHANGE_FAILED;
}

/* `waiting_for` is the text of the last Waiting frame, or NULL if none came. */
static void report_timeout(struct exchange *exchange, const char *waiting_for, struct error *error)
{
    const char *label = exchange->plan->label;
    exchange->result->daemon_silent = !waiting_for;
    if (waiting_for)
        error_set(error, ERR_TIMEOUT, "%s timed out: still %s", label, waiting_for);
    else
        error_set(error, ERR_TIMEOUT, "%s timed out: the daemon did not answer", label);
}

static enum exchange_step run_protocol(struct exchange *exchange, struct error *error)
{
    struct plan *plan = exchange->plan;
    Wire__Acquire acquire = WIRE__ACQUIRE__INIT;
    acquire.request = &plan->request;
    acquire.label = plan->label;
    acquire.recache = plan->recache;
    if (!exchange_send(exchange, &acquire.base, error))
        return EXCHANGE_FAILED;
    const char *waiting_for = NULL;
    enum exchange_step step = EXCHANGE_CONTINUE;
    while (step == EXCHANGE_CONTINUE) {
        Wire__Frame *frame = connection_receive(exchange->connection, &exchange->result->arena,
                                                exchange->deadline, error);
        if (!frame) {
            if (exchange->connection->broken && error->code == ERR_TIMEOUT)
                report_timeout(exchange, waiting_for, error);
            return EXCHANGE_FAILED;
        }
        if (frame->body_case == WIRE__FRAME__BODY_CANDIDATE) {
            step = exchange_verify(exchange, frame->candidate, false, error);
        } else if (frame->body_case == WIRE__FRAME__BODY_MISS) {
            if (!ask_to_build(exchange, frame->miss, error))
                step = EXCHANGE_FAILED;
        } else if (frame->body_case == WIRE__FRAME__BODY_LEASE) {
            exchange->max_output_size = frame->lease->max_output_size;
            step = use_lease(exchange, frame->lease->heartbeat_ms, error);
        } else if (frame->body_case == WIRE__FRAME__BODY_WAITING) {
            waiting_for = frame->waiting->text;
            if (exchange->progress)
                exchange->progress(exchange->data, waiting_for);
        } else {
            connection_unexpected(exchange->connection, frame, error);
            step = EXCHANGE_FAILED;
        }
    }
    return step;
}

static bool daemon_is_absent(const struct error *error)
{
    return error->code == ERR_DAEMON && !silence_caused(error);
}

/* Until `retry_until`, a daemon that is not there may be restarting. */
static struct connection *new_connection(struct exchange *exchange, int64_t retry_until,
                                         struct error *error)
{
    struct daemon_address found;
    if (!exchange->address && !client_address(exchange->client, &found, error))
        return NULL;
    const struct daemon_address *address = exchange->address ? exchange->address : &found;
    for (;;) {
        struct connection *connection = connect_daemon(address, true, exchange->deadline, error);
        if (connection || !daemon_is_absent(error) || now_ms() >= retry_until)
            return connection;
        if (!connect_pause(exchange->deadline, error))
            return NULL;
    }
}

static bool run_with_daemon(struct exchange *exchange, struct error *error)
{
    kc_result *result = exchange->result;
    int64_t retry_until = 0;
    for (int losses = 0; losses < MOST_LOSSES;) {
        struct connection *reused = client_reuse(exchange->client);
        exchange->connection = reused ? reused : new_connection(exchange, retry_until, error);
        if (!exchange->connection)
            return false;
        enum exchange_step step = run_protocol(exchange, error);
        bool lost = step == EXCHANGE_FAILED && daemon_is_absent(error) && !result->ran_here;
        if (exchange->connection) { /* else lease_begin() has taken the connection */
            exchange->connection->broken |= lost;
            result->connection =
                step == EXCHANGE_DONE && result->hold ? exchange->connection : NULL;
            client_put(exchange->client, exchange->connection, result->connection);
        }
        if (!lost)
            return step == EXCHANGE_DONE;
        if (!reused || *result->key.text) {
            retry_until = now_ms() + RESTART_MS;
            losses++;
        }
    }
    return fail_within(error, "the daemon was lost %d times", MOST_LOSSES);
}

/* Only a stored result has a manifest that lists every input. */
void acquire_leave_receipt(struct exchange *exchange, int64_t asked_ns)
{
    const kc_result *result = exchange->result;
    if (result->outcome != KC_HIT && result->outcome != KC_BUILT && result->outcome != KC_JOINED)
        return;
    const char *path = exchange->plan->foreground
                           ? receipt_path_of_command(exchange->plan, result->product)
                           : exchange->receipt;
    if (path)
        receipt_write(exchange->plan, result->product, asked_ns, path);
}

void acquire_run(struct exchange *exchange)
{
    int64_t asked_ns = clock_ns(CLOCK_REALTIME);
    struct error error;
    exchange->connection = NULL;
    bool ok;
    if (!exchange->plan->disable)
        ok = run_with_daemon(exchange, &error);
    else if (exchange->plan->require_hit)
        ok = fail(&error, ERR_MISS, "a hit is required, but the cache is switched off");
    else
        ok = use_lease(exchange, 0, &error) == EXCHANGE_DONE;
    if (ok)
        acquire_leave_receipt(exchange, asked_ns);
    else
        exchange->result->error = error;
}
