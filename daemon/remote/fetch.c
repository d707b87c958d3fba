#include "daemon/remote/traffic.h"

#include "base/clock.h"
#include "daemon/core/log.h"
#include "daemon/core/thread_job.h"
#include "daemon/store/folders.h"
#include "daemon/store/import.h"

struct download {
    struct depot *depot;
    const char *audience;
    struct tally_sheet *sheet;
    struct entry *entry;
    struct digest record;
    bool known;

    struct buf piece;
    size_t taken;
    uint64_t next_piece;
    int64_t deadline;
};

static bool next_piece(struct download *download, struct error *error)
{
    struct request get = {
        REQUEST_GET, piece_named(download->audience, &download->record, download->next_piece++),
        .reply = &download->piece};
    download->taken = 0;
    if (now_ms() > download->deadline || cluster_is_out_of_time())
        return fail(error, ERR_TIMEOUT, "fetching it takes longer than building it did");
    if (!depot_ask(download->depot, &get, download->sheet))
        return fail(error, ERR_DAEMON, "the store failed");
    if (!get.yes)
        return fail(error, ERR_MISS, "its outputs are gone");
    return download->piece.size || fail(error, ERR_INVALID, "a piece of its outputs is empty");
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

static void look_for_it(void *data, struct db *db)
{
    struct download *download = data;
    download->known = store_import_is_known(db, download->entry);
}

static void commit(void *data, struct db *db)
{
    struct download *download = data;
    look_for_it(data, db); /* another fetch may have been faster */
    if (!download->known)
        store_import_commit(db, download->entry);
}

static bool take(struct download *download, uint64_t max_size, struct error *error)
{
    const struct entry *entry = download->entry;
    const Wire__Product *product = entry->wire->product;
    if (!index_call(look_for_it, download, error))
        return false;
    if (download->known)
        return fail(error, ERR_MISS, "it is here already");
    if (entry_output_bytes(entry) > max_size)
        return fail(error, ERR_LIMIT, "it is over remote-max-size");
    download->deadline = now_ms() + download->depot->timeout + (uint32_t)product->cost_ms;
    bool ok = store_import_begin(entry, error);
    for (size_t i = 0; ok && i < product->n_outputs; i++)
        ok = store_import_output(entry, product->outputs[i], read_pieces, download, error);
    ok = ok && index_call(commit, download, error);
    if (!ok || download->known)
        folder_discard(entry);
    return ok;
}

static void ignore(const struct depot *depot, const struct digest *key, bool rejected,
                   const char *why, struct tally_sheet *sheet)
{
    sheet->counts[COUNTER_remote_rejected] += rejected;
    log_line(rejected ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG,
             "remote store %s: an entry for %s is ignored: %s", depot->place.name, hex(key, 6).text,
             why);
}

bool traffic_fetch(const struct cluster *cluster, struct depot *depot, const struct share *share,
                   const struct digest *key, struct tally_sheet *sheet)
{
    struct arena arena = {0};
    struct buf bytes = {0};
    struct request get = {REQUEST_GET, object_named(share->audience, key, SHELF_SUFFIX),
                          .reply = &bytes};
    const Bundle__Shelf *shelf = NULL;
    if (depot_ask(depot, &get, sheet) && get.yes) {
        shelf = message_unpack(&arena, &bundle__shelf__descriptor, bytes_of_buf(&bytes));
        if (!shelf || !shelf->n_records)
            ignore(depot, key, true, "it is malformed", sheet);
    }
    buf_free(&bytes);
    bool gained = false;
    for (size_t i = 0; shelf && !gained && i < shelf->n_records && i < MAX_VARIANTS; i++) {
        const Bundle__Record *record = shelf->records[i];
        struct error error;
        struct download download = {depot, share->audience, sheet,
                                    record_open(record, share, key, &cluster->trusted, &error),
                                    record_digest(share->audience, key, record->entry)};
        gained = download.entry && take(&download, cluster->max_size, &error);
        if (!gained)
            ignore(depot, key, !download.entry || error.code == ERR_INVALID, error.message, sheet);
        entry_unref(download.entry);
        buf_free(&download.piece);
    }
    arena_free(&arena);
    return gained;
}
