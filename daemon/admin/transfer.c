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

static struct thread_group crew = {MOST_TRANSFERS};
static struct transfer *transfers;

static void release(struct transfer *transfer)
{
    if (transfer) {
        duplex_close(&transfer->client);
        arena_free(&transfer->arena);
    }
    free(transfer);
}

static void run(struct thread_job *errand)
{
    struct transfer *transfer = container_of(errand, struct transfer, errand);
    struct error error, ignored;
    if (!transfer->work(transfer, &error)) {
        transfer->outcome.code = error.code;
        transfer->outcome.message = error.message;
    }
    if (!ferror(transfer->client.out))
        member_write_message(transfer->client.out, "", &transfer->outcome.base, &ignored);
}

static void done(struct thread_job *errand)
{
    struct transfer *transfer = container_of(errand, struct transfer, errand);
    DL_DELETE(transfers, transfer);
    release(transfer);
    evict_start(NULL, NULL);
}

static bool prepare(struct transfer *transfer, struct admin_call *call, struct descriptors *theirs,
                    struct error *error)
{
    size_t all = 0, own = 0;
    for (const struct transfer *other = transfers; other; other = other->next, all++)
        own += other->peer.user == call->peer.user;
    if (all >= MOST_TRANSFERS || own >= MOST_FOR_ONE_USER)
        return fail(error, ERR_BUSY, "too many exports and imports are running; try again later");
    if (!transfer || !(transfer->body = message_copy(&transfer->arena, call->body)) ||
        transfer->arena.failed)
        return fail_memory(error);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return fail_errno(error, "make a socket");
    theirs->fds[theirs->count++] = ends[1];
    return duplex_open(&transfer->client, ends[0], settings->stall_timeout, error);
}

void transfer_start(struct transfer *transfer, struct admin_call *call,
                    bool (*work)(struct transfer *transfer, struct error *error))
{
    struct descriptors theirs = {0};
    struct error error;
    if (prepare(transfer, call, &theirs, &error)) {
        Bundle__Started started = BUNDLE__STARTED__INIT;
        transfer->work = work;
        transfer->peer = call->peer;
        transfer->errand = (struct thread_job){run, done};
        bundle__outcome__init(&transfer->outcome);
        DL_APPEND(transfers, transfer);
        thread_job_start(&crew, &transfer->errand);
        call_reply(call, &started.base, &theirs);
    } else {
        release(transfer);
        call_fail(call, &error);
    }
    descriptors_close(&theirs);
}

bool transfer_goes_on(struct transfer *transfer, struct error *error)
{
    return !transfer->cancelled || fail(error, ERR_CANCELLED, "the daemon is stopping");
}

void transfers_stop(void)
{
    for (struct transfer *transfer = transfers; transfer; transfer = transfer->next) {
        transfer->cancelled = true;
        shutdown(fileno(transfer->client.in), SHUT_RDWR);
    }
}
