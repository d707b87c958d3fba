#include "daemon/remote/fetch.h"

#include "base/clock.h"
#include "daemon/core/log.h"
#include "daemon/core/thread_job.h"
#include "daemon/store/entry_folder.h"
#include "daemon/store/import.h"
#include "daemon/store/index_call.h"
#include "legacy/marks.h"

struct download {
    struct remote_store *store;
    const char *audience;
    struct counter_deltas *deltas;
    struct entry *entry;
    struct digest record;
    bool known; /* the local store has the entry already */

    struct buf piece;
    size_t taken; /* bytes of `piece` that were consumed */
    uint64_t next_piece;
    int64_t deadline;
};

static bool next_piece(struct download *download, struct error *error)
{
    struct remote_request get = {.kind = REMOTE_GET,
                                 .name = remote_index_piece_name(
                                     download->audience, &download->record, download->next_piece++),
                                 .reply = &download->piece};
    download->taken = 0;
    if (now_ms() > download->deadline || cluster_is_out_of_time())
        return fail(error, ERR_TIMEOUT, "fetching it takes longer than building it did");
    if (!remote_store_send(download->store, &get, download->deltas))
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
    download->known = store_import_is_known(db, download->entry);
}

static void commit(void *data, struct db *db)
{
    struct download *download = data;
    check_known(data, db); /* another fetch may have been faster */
    if (!download->known)
        store_import_commit(db, download->entry);
}

static bool import_entry(struct download *download, uint64_t max_size, struct error *error)
{
    const struct entry *entry = download->entry;
    const Wire__Product *product = entry->wire->product;
    const char *mark = legacy_mark(entry->wire->request, product);
    if (mark)
        return fail(error, ERR_MISS, "it is from release 0.1, and %s", mark);
    if (!index_call(check_known, download, error))
        return false;
    if (download->known)
        return fail(error, ERR_MISS, "it is here already");
    if (entry_output_bytes(entry) > max_size)
        return fail(error, ERR_LIMIT, "it is over remote-max-size");
    download->deadline = now_ms() + download->store->timeout_ms + (uint32_t)product->cost_ms;
    bool ok = store_import_begin(entry, error);
    for (size_t i = 0; ok && i < product->n_outputs; i++)
        ok = store_import_output(entry, product->outputs[i], read_pieces, download, error);
    if (ok)
        ok = index_call(commit, download, error);
    if (!ok || download->known)
        entry_folder_discard(entry);
    return ok;
}

static void log_ignored(const struct remote_store *store, const struct digest *key, bool rejected,
                        const char *why, struct counter_deltas *deltas)
{
    deltas->counts[COUNTER_remote_rejected] += rejected;
    log_line(rejected ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG,
             "remote store %s: an entry for %s is ignored: %s", store->url.name, hex(key, 6).text,
             why);
}

bool fetch_entry(const struct cluster *cluster, struct remote_store *store,
                 const struct shared_scope *shared_scope, const struct digest *key,
                 struct counter_deltas *deltas)
{
    struct arena arena = {0};
    struct buf bytes = {0};
    struct remote_request get = {.kind = REMOTE_GET,
                                 .name = remote_index_name(shared_scope->audience, key),
                                 .reply = &bytes};
    const Bundle__RemoteIndex *remote_index = NULL;
    if (remote_store_send(store, &get, deltas) && get.found) {
        remote_index =
            message_unpack(&arena, &bundle__remote_index__descriptor, bytes_of_buf(&bytes));
        if (!remote_index || !remote_index->n_records)
            log_ignored(store, key, true, "it is malformed", deltas);
    }
    buf_free(&bytes);
    bool gained = false;
    for (size_t i = 0; remote_index && !gained && i < remote_index->n_records && i < MAX_VARIANTS;
         i++) {
        const Bundle__Record *record = remote_index->records[i];
        struct error error;
        struct download download = {
            .store = store,
            .audience = shared_scope->audience,
            .deltas = deltas,
            .record = remote_index_record_digest(shared_scope->audience, key, record->entry)};
        download.entry =
            remote_index_open_record(record, shared_scope, key, &cluster->trusted, &error);
        if (download.entry)
            gained = import_entry(&download, cluster->max_size, &error);
        if (!gained)
            log_ignored(store, key, !download.entry || error.code == ERR_INVALID, error.message,
                        deltas);
        entry_unref(download.entry);
        buf_free(&download.piece);
    }
    arena_free(&arena);
    return gained;
}
