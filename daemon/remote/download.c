#include "daemon/remote/download.h"

#include "base/container_of.h"
#include "daemon/core/thread_job.h"
#include "daemon/remote/pieces.h"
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
};

static struct thread_group for_requests = {.limit = 8};
static struct thread_group for_prefetch = {.limit = MOST_PREFETCH_REQUESTS};
static struct download *downloads;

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
    struct pieces *pieces = pieces_open(download->remote, &download->deltas);
    if (!pieces)
        return fail_memory(error);
    bool ok = store_import_begin(entry, error);
    for (size_t i = 0; ok && i < product->n_outputs; i++)
        ok = store_import_output(entry, product->outputs[i], pieces_read, pieces, error);
    pieces_close(pieces);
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
