#include "daemon/admin/transfer.h"

#include "base/container_of.h"
#include "daemon/core/settings.h"
#include "daemon/store/evict.h"

#include <stdlib.h>
#include <sys/socket.h>
#include <utlist.h>

enum {
    MOST_TRANSFERS = 64,
    MOST_FOR_ONE_USER = 8
};

static struct thread_group threads = {.limit = MOST_TRANSFERS};
static struct transfer *transfers;

static void free_transfer(struct transfer *transfer)
{
    if (transfer) {
        bundle_stream_close(&transfer->client);
        arena_free(&transfer->arena);
    }
    free(transfer);
}

static void run(struct thread_job *job)
{
    struct transfer *transfer = container_of(job, struct transfer, job);
    struct error error, ignored;
    if (!transfer->work(transfer, &error)) {
        transfer->outcome.code = error.code;
        transfer->outcome.message = error.message;
    }
    if (!ferror(transfer->client.out))
        member_write_message(transfer->client.out, "", &transfer->outcome.base, &ignored);
}

static void done(struct thread_job *job)
{
    struct transfer *transfer = container_of(job, struct transfer, job);
    DL_DELETE(transfers, transfer);
    free_transfer(transfer);
    evict_start(NULL, NULL);
}

static bool prepare(struct transfer *transfer, struct admin_call *call,
                    struct descriptors *for_client, struct error *error)
{
    size_t all = 0, own = 0;
    for (const struct transfer *other = transfers; other; other = other->next, all++)
        own += other->peer.user == call->peer.user;
    if (all >= MOST_TRANSFERS || own >= MOST_FOR_ONE_USER)
        return fail(error, ERR_BUSY, "too many exports and imports are running; try again later");
    if (!transfer)
        return fail_memory(error);
    transfer->body = message_copy(&transfer->arena, call->body);
    if (!transfer->body || transfer->arena.failed)
        return fail_memory(error);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return fail_errno(error, "make a socket");
    for_client->fds[for_client->count++] = ends[1];
    return bundle_stream_open(&transfer->client, ends[0], settings->stall_timeout, error);
}

void transfer_start(struct transfer *transfer, struct admin_call *call,
                    bool (*work)(struct transfer *transfer, struct error *error))
{
    struct descriptors for_client = {0};
    struct error error;
    if (prepare(transfer, call, &for_client, &error)) {
        Bundle__Started started = BUNDLE__STARTED__INIT;
        transfer->work = work;
        transfer->peer = call->peer;
        transfer->job = (struct thread_job){.run = run, .done = done};
        bundle__outcome__init(&transfer->outcome);
        DL_APPEND(transfers, transfer);
        thread_job_start(&threads, &transfer->job);
        call_reply(call, &started.base, &for_client);
    } else {
        free_transfer(transfer);
        call_fail(call, &error);
    }
    descriptors_close(&for_client);
}

bool transfer_may_continue(struct transfer *transfer, struct error *error)
{
    if (transfer->cancelled)
        return fail(error, ERR_CANCELLED, "the daemon is stopping");
    return true;
}

bool transfers_are_running(void)
{
    return transfers != NULL;
}

void transfers_stop(void)
{
    for (struct transfer *transfer = transfers; transfer; transfer = transfer->next) {
        transfer->cancelled = true;
        shutdown(fileno(transfer->client.in), SHUT_RDWR);
    }
}
