#include "daemon/remote/download.h"

#include "base/clock.h"
#include "base/container_of.h"
#include "daemon/core/thread_job.h"
#include "daemon/remote/remote_index.h"
#include "daemon/store/entry_folder.h"
#include "daemon/store/evict.h"
#include "daemon/store/import.h"
#include "daemon/store/index_call.h"

#include <stdlib.h>
#include <utlist.h>

struct download {
    struct remote_entries held; /* has `remote` */
    struct remote_entry *remote;
    struct remote_wait *waits;
    struct download *prev, *next;

    /* These belong to `job`. */
    struct thread_job job;
    struct counter_deltas deltas;
    bool known;  /* the local store has the entry already */
    bool gained; /* it has the entry now, and had not */
    struct buf piece;
    size_t taken; /* bytes of `piece` that were consumed */
    uint64_t next_piece;
    int64_t deadline;
};

static struct thread_group for_requests = {.limit = 8};
static struct thread_group for_prefetch = {.limit = MOST_PREFETCH_REQUESTS};
static struct download *downloads;

static bool next_piece(struct download *download, struct error *error)
{
    const struct remote_entry *remote = download->remote;
    struct remote_request get = {
        .kind = REMOTE_GET,
        .name = remote_index_piece_name(remote->source.shared_scope->audience, &remote->record,
                                        download->next_piece++),
        .reply = &download->piece};
    download->taken = 0;
    if (now_ms() > download->deadline || cluster_is_out_of_time())
        return fail(error, ERR_TIMEOUT, "fetching it takes longer than building it did");
    if (!remote_store_send(remote->source.store, &get, &download->deltas))
        return fail(error, ERR_DAEMON, "the store failed");
    if (!get.found)
        return fail(error, ERR_MISS, "its outputs are gone");
    if (!download->piece.size)
        return fail(error, ERR_INVALID, "a piece of its outputs is empty");
    return true;
}

static bool read_pieces(void *data, void *bytes, size_t size, struct error *error)
{
    struct download *download = data;
    while (size) {
        if (download->taken == download->piece.size && !next_piece(download, error))
            return false;
        size_t left = download->piece.size - download->taken, some = left < size ? left : size;
        bytes = mempcpy(bytes, download->piece.data + download->taken, some);
        download->taken += some;
        size -= some;
    }
    return true;
}

static void check_known(void *data, struct db *db)
{
    struct download *download = data;
    download->known = store_import_is_known(db, download->remote->entry);
}

/* A withdrawal that comes later than this check finds the entry in the index. */
static void commit(void *data, struct db *db)
{
    struct download *download = data;
    const struct remote_entry *remote = download->remote;
    check_known(data, db); /* an import or a build may have been faster */
    download->gained =
        !download->known &&
        !cluster_has_withdrawn(remote->cluster, remote->entry->scope, &remote->build);
    if (download->gained)
        store_import_commit(db, remote->entry);
}

static bool import_entry(struct download *download, struct error *error)
{
    const struct entry *entry = download->remote->entry;
    const Wire__Product *product = entry->wire->product;
    if (!index_call(check_known, download, error))
        return false;
    if (download->known)
        return true;
    download->deadline =
        now_ms() + download->remote->source.store->timeout_ms + (uint32_t)product->cost_ms;
    bool ok = store_import_begin(entry, error);
    for (size_t i = 0; ok && i < product->n_outputs; i++)
        ok = store_import_output(entry, product->outputs[i], read_pieces, download, error);
    if (ok)
        ok = index_call(commit, download, error);
    download->gained &= ok;
    if (!download->gained)
        entry_folder_discard(entry);
    return ok;
}

static void run(struct thread_job *job)
{
    struct download *download = container_of(job, struct download, job);
    const struct remote_entry *remote = download->remote;
    struct error error;
    if (!import_entry(download, &error))
        remote_entry_log_ignored(remote->source, &remote->entry->key, error.code == ERR_INVALID,
                                 error.message, &download->deltas);
    buf_free(&download->piece);
}

static void after_run(struct thread_job *job)
{
    struct download *download = container_of(job, struct download, job);
    DL_DELETE(downloads, download);
    download->remote->downloaded = true;
    counter_deltas_flush(&download->deltas);
    if (download->gained) {
        counters[COUNTER_remote_hits]++;
        counters[COUNTER_remote_prefetched] += job->group == &for_prefetch;
        evict_start(NULL, NULL);
    }
    while (download->waits) {
        struct remote_wait *wait = download->waits;
        remote_wait_cancel(wait);
        wait->done(wait);
    }
    remote_entries_free(&download->held);
    free(download);
}

static struct download *find_or_start(struct remote_entry *remote, struct thread_group *group)
{
    struct download *download;
    DL_FOREACH (downloads, download)
        if (digest_equal(&download->remote->copy, &remote->copy))
            return download;
    download = malloc(sizeof *download);
    if (!download)
        return NULL;
    *download = (struct download){.remote = remote, .job = {.run = run, .done = after_run}};
    remote_entries_add(&download->held, remote);
    DL_APPEND(downloads, download);
    thread_job_start(group, &download->job);
    return download;
}

static bool wait_for_download(struct remote_wait *wait, struct remote_entry *remote,
                              struct thread_group *group)
{
    struct download *download = remote->downloaded ? NULL : find_or_start(remote, group);
    if (!download)
        return false;
    wait->list = &download->waits;
    DL_APPEND(download->waits, wait);
    return true;
}

bool remote_download(struct remote_wait *wait, struct remote_entry *remote)
{
    return wait_for_download(wait, remote, &for_requests);
}

bool download_ahead(struct remote_wait *wait, struct remote_entry *remote)
{
    return wait_for_download(wait, remote, &for_prefetch);
}

void remote_wait_cancel(struct remote_wait *wait)
{
    if (wait->list)
        DL_DELETE(*wait->list, wait);
    wait->list = NULL;
}
