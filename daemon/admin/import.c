/* The method "import". Every entry is first staged in tmp/, with its record in a spool file, so
 * that memory does not grow. Only a bundle that proved whole then enters the index, in batches. */
#include "daemon/store/import.h"
#include "base/container_of.h"
#include "base/files.h"
#include "daemon/admin/bundle_reader.h"
#include "daemon/admin/transfer.h"
#include "daemon/core/counters.h"
#include "daemon/core/log.h"
#include "daemon/core/pause_point.h"
#include "daemon/core/settings.h"
#include "daemon/store/catalog.h"
#include "daemon/store/folders.h"
#include "daemon/store/trust.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    BATCH_ENTRIES = 64,
    BATCH_BYTES = 4 * MIB
};

struct delivery {
    struct transfer transfer;
    struct keyring trusted;
    uint64_t max_size, max_entries, max_output_size;

    struct contents contents;
    FILE *spool;
    uint64_t first_id, staged, committed; /* ids follow from numbers, so no list is kept */

    struct entry *batch[BATCH_ENTRIES];
    bool known[BATCH_ENTRIES];
    size_t batch_size;
};

static uint64_t id_of(const struct delivery *delivery, uint64_t number)
{
    return (delivery->first_id + 2 * number) & INT64_MAX;
}

static bool check_room(const struct delivery *delivery, struct error *error)
{
    const Bundle__Header *stated = delivery->contents.header;
    uint64_t room = cache_dir_free_bytes();
    if (stated->entries > delivery->max_entries)
        return fail(error, ERR_LIMIT, "its %" PRIu64 " entries are over max-entries",
                    stated->entries);
    if (stated->output_bytes > delivery->max_size)
        return fail(error, ERR_LIMIT,
                    "its %" PRIu64 " bytes are over max-size or max-size-per-user",
                    stated->output_bytes);
    if (stated->output_bytes > room || stated->record_bytes > room - stated->output_bytes)
        return fail(error, ERR_LIMIT, "it needs more than the %" PRIu64 " bytes free in %s", room,
                    cache_dir_root());
    return true;
}

static bool open_spool(struct delivery *delivery, struct error *error)
{
    struct path path = cache_dir_path("tmp/import-%016" PRIx64, delivery->first_id);
    if (!make_folders(cache_dir_path("tmp").text, 0700, error))
        return false;
    if (!(delivery->spool = fopen(path.text, "w+xe")))
        return fail_errno(error, "write %s", path.text);
    unlink(path.text);
    setvbuf(delivery->spool, arena_raw(&delivery->transfer.arena, 4 * TRANSFER_BLOCK), _IOFBF,
            4 * TRANSFER_BLOCK);
    return true;
}

static bool read_client(void *data, void *bytes, size_t size, struct error *error)
{
    return stream_read(data, bytes, size, error);
}

static bool stage(struct delivery *delivery, struct entry *entry, struct error *error)
{
    struct contents *contents = &delivery->contents;
    const Wire__Product *product = entry->wire->product;
    entry->id = id_of(delivery, delivery->staged++);
    bool ok = entry_output_bytes(entry) <= delivery->max_output_size
                  ? store_import_begin(entry, error)
                  : fail(error, ERR_LIMIT, "its outputs are over max-output-size");
    for (size_t i = 0; ok && i < product->n_outputs; i++)
        ok = contents_expect(contents, product->outputs[i], error) &&
             store_import_output(entry, product->outputs[i], read_client, contents->in, error);
    struct member member = member_of_entry(delivery->staged, contents->record.size);
    return (ok && member_write(delivery->spool, &member, contents->record.data, error)) ||
           fail_within(error, "entry %" PRIu64 " (%.80s)", delivery->staged, entry->wire->label);
}

static bool stage_all(struct delivery *delivery, struct error *error)
{
    bool ok = true;
    for (struct entry *entry;
         ok && (ok = contents_next(&delivery->contents, &entry, error)) && entry;
         entry_unref(entry))
        ok = stage(delivery, entry, error);
    return ok && (!fseek(delivery->spool, 0, SEEK_SET) || fail_errno(error, "write the entries"));
}

static bool fill_batch(struct delivery *delivery, struct error *error)
{
    struct buf *record = &delivery->contents.record;
    for (uint64_t bytes = 0; delivery->batch_size < BATCH_ENTRIES && bytes < BATCH_BYTES &&
                             delivery->committed + delivery->batch_size < delivery->staged;
         bytes += record->size) {
        struct member member;
        struct entry *entry;
        if (!member_read(delivery->spool, &member, error) ||
            !member_read_content(delivery->spool, &member, record, error) ||
            !(entry = store_import_parse(bytes_of_buf(record), delivery->contents.scope, error)))
            return false;
        entry->id = id_of(delivery, delivery->committed + delivery->batch_size);
        delivery->batch[delivery->batch_size++] = entry;
    }
    return true;
}

static void commit_batch(void *data, struct db *db)
{
    struct delivery *delivery = data;
    for (size_t i = 0; i < delivery->batch_size; i++)
        if (!(delivery->known[i] = store_import_is_known(db, delivery->batch[i])))
            store_import_commit(db, delivery->batch[i]);
}

static bool commit_all(struct delivery *delivery, struct error *error)
{
    Bundle__Outcome *outcome = &delivery->transfer.outcome;
    bool ok = true;
    while (ok && delivery->committed < delivery->staged) {
        ok = transfer_goes_on(&delivery->transfer, error) && fill_batch(delivery, error) &&
             index_call(commit_batch, delivery, error);
        for (size_t i = 0; i < delivery->batch_size; i++) {
            if (ok && delivery->known[i])
                folder_discard(delivery->batch[i]);
            else if (ok)
                outcome->bytes += entry_output_bytes(delivery->batch[i]);
            ++*(delivery->known[i] ? &outcome->skipped : &outcome->entries);
            entry_unref(delivery->batch[i]);
        }
        delivery->committed += ok ? delivery->batch_size : 0;
        delivery->batch_size = 0;
        pause_point("after-import-batch");
    }
    return ok;
}

static void remove_batch(void *data, struct db *db)
{
    struct delivery *delivery = data;
    for (size_t i = 0; i < BATCH_ENTRIES && delivery->committed; i++)
        catalog_remove(db, id_of(delivery, --delivery->committed));
}

/* The staged folders go first, which makes room if a full disk was the cause. */
static void undo(struct delivery *delivery)
{
    struct entry entry = {0};
    snprintf(entry.scope, sizeof entry.scope, "%s", delivery->contents.scope);
    for (uint64_t number = delivery->committed; number < delivery->staged; number++) {
        entry.id = id_of(delivery, number);
        folder_discard(&entry);
    }
    struct error error;
    while (delivery->committed)
        if (!index_call(remove_batch, delivery, &error)) {
            log_error("a failed import leaves some of its entries: %s", error.message);
            break;
        }
}

static void count_import(void *data)
{
    const struct delivery *delivery = data;
    counters[COUNTER_imported] += delivery->transfer.outcome.entries;
    log_info("imported %" PRIu64 " entries into the scope %s", delivery->transfer.outcome.entries,
             delivery->contents.scope);
}

static bool work(struct transfer *transfer, struct error *error)
{
    struct delivery *delivery = container_of(transfer, struct delivery, transfer);
    bool node = ((const Bundle__Import *)transfer->body)->node;
    delivery->contents =
        (struct contents){transfer->client.in, node ? SCOPE_NODE : transfer->peer.scope,
                          node ? &delivery->trusted : NULL};
    randombytes_buf(&delivery->first_id, sizeof delivery->first_id);
    delivery->first_id |= 1;
    bool ok = contents_open(&delivery->contents, error) && check_room(delivery, error) &&
              open_spool(delivery, error) && stage_all(delivery, error) &&
              commit_all(delivery, error);
    if (delivery->spool)
        fclose(delivery->spool);
    if (ok)
        thread_job_call_loop(count_import, delivery);
    else
        undo(delivery);
    contents_close(&delivery->contents);
    return ok;
}

void call_import(struct call *call, const Bundle__Import *body)
{
    struct delivery *delivery = calloc(1, sizeof *delivery);
    if (delivery) {
        uint64_t share = or_unlimited(body->node ? 0 : settings->max_size_per_user);
        delivery->trusted = trust_copy_keys(&delivery->transfer.arena);
        delivery->max_size = or_unlimited(settings->max_size);
        delivery->max_size = share < delivery->max_size ? share : delivery->max_size;
        delivery->max_entries = or_unlimited(settings->max_entries);
        delivery->max_output_size = or_unlimited(settings->max_output_size);
    }
    transfer_start((struct transfer *)delivery, call, work);
}
