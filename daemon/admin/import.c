/* The method "import". Every entry is first staged in tmp/, with its record in a spool file, so
 * that memory does not grow. Only a bundle that proved whole then enters the index, in batches. */
#include "daemon/store/import.h"
#include "base/clock.h"
#include "base/container_of.h"
#include "base/files.h"
#include "daemon/admin/bundle_reader.h"
#include "daemon/admin/transfer.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/core/pause_point.h"
#include "daemon/core/settings.h"
#include "daemon/home/home.h"
#include "daemon/store/catalog.h"
#include "daemon/store/entry_folder.h"
#include "daemon/store/trust.h"

#include "daemon/store/index_call.h"
#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BATCH_ENTRIES = 64,
    BATCH_BYTES = 4 * MIB
};

struct bundle_import {
    struct transfer transfer;
    int64_t started_ms;
    struct keyring trusted;
    uint64_t max_size, max_entries, max_output_size;

    struct bundle_reader reader;
    FILE *spool;
    uint64_t first_id, staged, committed; /* id_of() derives each id from `first_id` */

    struct entry *batch[BATCH_ENTRIES];
    bool known[BATCH_ENTRIES];
    size_t batch_size;
};

static uint64_t id_of(const struct bundle_import *import, uint64_t number)
{
    return (import->first_id + 2 * number) & INT64_MAX;
}

static bool check_room(const struct bundle_import *import, struct error *error)
{
    const Bundle__Header *stated = import->reader.header;
    uint64_t room = cache_dir_free_bytes();
    if (stated->entries > import->max_entries)
        return fail(error, ERR_LIMIT, "its %" PRIu64 " entries are over max-entries",
                    stated->entries);
    if (stated->output_bytes > import->max_size)
        return fail(error, ERR_LIMIT,
                    "its %" PRIu64 " bytes are over max-size or max-size-per-user",
                    stated->output_bytes);
    if (stated->output_bytes > room || stated->record_bytes > room - stated->output_bytes)
        return fail(error, ERR_LIMIT, "it needs more than the %" PRIu64 " bytes free in %s", room,
                    cache_dir_root());
    return true;
}

static bool open_spool(struct bundle_import *import, struct error *error)
{
    struct path path = cache_dir_path("tmp/import-%016" PRIx64, import->first_id);
    if (!make_folders(cache_dir_path("tmp").text, 0700, error))
        return false;
    import->spool = fopen(path.text, "w+xe");
    if (!import->spool)
        return fail_errno(error, "write %s", path.text);
    unlink(path.text);
    setvbuf(import->spool, arena_raw(&import->transfer.arena, 4 * TRANSFER_BLOCK), _IOFBF,
            4 * TRANSFER_BLOCK);
    return true;
}

static bool read_client(void *data, void *bytes, size_t size, struct error *error)
{
    return stream_read(data, bytes, size, error);
}

static bool stage_entry(struct bundle_import *import, struct entry *entry, struct error *error)
{
    struct bundle_reader *reader = &import->reader;
    const Wire__Product *product = entry->wire->product;
    entry->id = id_of(import, import->staged);
    import->staged++;
    if (entry_output_bytes(entry) > import->max_output_size)
        return fail(error, ERR_LIMIT, "its outputs are over max-output-size");
    if (!store_import_begin(entry, error))
        return false;
    for (size_t i = 0; i < product->n_outputs; i++) {
        if (!bundle_reader_expect(reader, product->outputs[i], error))
            return false;
        if (!store_import_output(entry, product->outputs[i], read_client, reader->in, error))
            return false;
    }
    struct member member = member_of_entry(import->staged, reader->record.size);
    return member_write(import->spool, &member, reader->record.data, error);
}

static bool stage_all(struct bundle_import *import, struct error *error)
{
    for (;;) {
        struct entry *entry;
        if (!bundle_reader_next(&import->reader, &entry, error))
            return false;
        if (!entry)
            break;
        bool ok = stage_entry(import, entry, error);
        if (!ok)
            error_prefix(error, "entry %" PRIu64 " (%.80s)", import->staged, entry->wire->label);
        entry_unref(entry);
        if (!ok)
            return false;
    }
    if (fseek(import->spool, 0, SEEK_SET))
        return fail_errno(error, "write the entries");
    return true;
}

static bool fill_batch(struct bundle_import *import, struct error *error)
{
    struct buf *record = &import->reader.record;
    for (uint64_t bytes = 0; import->batch_size < BATCH_ENTRIES && bytes < BATCH_BYTES &&
                             import->committed + import->batch_size < import->staged;
         bytes += record->size) {
        struct member member;
        if (!member_read(import->spool, &member, error))
            return false;
        if (!member_read_content(import->spool, &member, record, error))
            return false;
        struct entry *entry = store_import_parse(bytes_of_buf(record), import->reader.scope, error);
        if (!entry)
            return false;
        entry->id = id_of(import, import->committed + import->batch_size);
        import->batch[import->batch_size++] = entry;
    }
    return true;
}

static void commit_batch(void *data, struct db *db)
{
    struct bundle_import *import = data;
    for (size_t i = 0; i < import->batch_size; i++) {
        import->known[i] = store_import_is_known(db, import->batch[i]);
        if (!import->known[i])
            store_import_commit(db, import->batch[i]);
    }
}

static void count_batch(struct bundle_import *import)
{
    Bundle__Outcome *outcome = &import->transfer.outcome;
    for (size_t i = 0; i < import->batch_size; i++) {
        if (import->known[i])
            outcome->skipped++;
        else
            outcome->entries++;
    }
}

static bool commit_next_batch(struct bundle_import *import, struct error *error)
{
    if (!transfer_may_continue(&import->transfer, error))
        return false;
    if (!fill_batch(import, error))
        return false;
    if (!index_call(commit_batch, import, error))
        return false;
    for (size_t i = 0; i < import->batch_size; i++) {
        if (import->known[i])
            entry_folder_discard(import->batch[i]);
        else
            import->transfer.outcome.bytes += entry_output_bytes(import->batch[i]);
    }
    import->committed += import->batch_size;
    assert(import->committed <= import->staged);
    return true;
}

static bool commit_all(struct bundle_import *import, struct error *error)
{
    bool ok = true;
    while (ok && import->committed < import->staged) {
        ok = commit_next_batch(import, error);
        count_batch(import);
        for (size_t i = 0; i < import->batch_size; i++)
            entry_unref(import->batch[i]);
        import->batch_size = 0;
        pause_point("after-import-batch");
    }
    return ok;
}

static void remove_batch(void *data, struct db *db)
{
    struct bundle_import *import = data;
    for (size_t i = 0; i < BATCH_ENTRIES && import->committed; i++)
        catalog_remove(db, id_of(import, --import->committed));
}

/* The staged folders go first, which makes room if a full disk was the cause. */
static void undo(struct bundle_import *import)
{
    struct entry entry = {0};
    snprintf(entry.scope, sizeof entry.scope, "%s", import->reader.scope);
    for (uint64_t number = import->committed; number < import->staged; number++) {
        entry.id = id_of(import, number);
        entry_folder_discard(&entry);
    }
    struct error error;
    while (import->committed)
        if (!index_call(remove_batch, import, &error)) {
            log_error("a failed import leaves some of its entries: %s", error.message);
            break;
        }
}

static void count_import(void *data)
{
    const struct bundle_import *import = data;
    home_share_since(import->started_ms);
    counters[COUNTER_imported] += import->transfer.outcome.entries;
    log_info("imported %" PRIu64 " entries into the scope %s", import->transfer.outcome.entries,
             import->reader.scope);
}

static bool read_and_commit(struct bundle_import *import, struct error *error)
{
    if (!bundle_reader_open(&import->reader, error))
        return false;
    if (!check_room(import, error))
        return false;
    if (!open_spool(import, error))
        return false;
    if (!stage_all(import, error))
        return false;
    return commit_all(import, error);
}

static bool work(struct transfer *transfer, struct error *error)
{
    struct bundle_import *import = container_of(transfer, struct bundle_import, transfer);
    bool node = ((const Bundle__Import *)transfer->body)->node;
    import->reader = (struct bundle_reader){.in = transfer->client.in,
                                            .scope = node ? SCOPE_NODE : transfer->peer.scope,
                                            .trusted = node ? &import->trusted : NULL};
    randombytes_buf(&import->first_id, sizeof import->first_id);
    import->first_id |= 1;
    bool ok = read_and_commit(import, error);
    if (import->spool)
        fclose(import->spool);
    if (ok)
        thread_job_call_loop(count_import, import);
    else
        undo(import);
    bundle_reader_close(&import->reader);
    return ok;
}

void call_import(struct admin_call *call, const Bundle__Import *body)
{
    struct bundle_import *import = calloc(1, sizeof *import);
    if (import) {
        uint64_t share = or_unlimited(body->node ? 0 : settings->max_size_per_user);
        import->started_ms = wall_ms();
        import->trusted = trust_copy_keys(&import->transfer.arena);
        import->max_size = or_unlimited(settings->max_size);
        import->max_size = share < import->max_size ? share : import->max_size;
        import->max_entries = or_unlimited(settings->max_entries);
        import->max_output_size = or_unlimited(settings->max_output_size);
    }
    transfer_start((struct transfer *)import, call, work);
}
