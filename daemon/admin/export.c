/* The method "export". One pass over the index chooses the entries, since the header must state
 * their size, and a second sends them. */
#include "base/clock.h"
#include "base/container_of.h"
#include "daemon/admin/transfer.h"
#include "daemon/core/log.h"
#include "daemon/store/catalog.h"
#include "daemon/store/folders.h"
#include "proto/request.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    ROWS_AT_ONCE = 64,
    MOST_FILTERS = 1024
};

struct shipment {
    struct transfer transfer;
    Bundle__Header header;
    struct buf ids;
    int64_t cursor; /* the last id seen, or the one to load */
    bool more;
    struct entry *loaded;
};

static bool is_in_scope(const struct transfer *transfer, const char *scope)
{
    const char *wanted = ((const Bundle__Export *)transfer->body)->scope;
    return (*wanted ? !strcmp(scope, wanted)
                    : !strcmp(scope, transfer->peer.scope) || !strcmp(scope, SCOPE_NODE)) &&
           access_may_see(&transfer->peer, scope);
}

static bool is_wanted(const Bundle__Export *filter, const char *label, bytes_t key, int64_t used_ms)
{
    bool named = !filter->n_names && !filter->n_keys;
    for (size_t i = 0; !named && i < filter->n_names; i++)
        named = !strcmp(filter->names[i], label) || !fnmatch(filter->names[i], label, 0);
    for (size_t i = 0; !named && i < filter->n_keys && key.len == DIGEST_SIZE; i++)
        named = !strncasecmp(hex(key.data, key.len).text, filter->keys[i], strlen(filter->keys[i]));
    return named &&
           (!filter->used_within_ms || wall_ms() - used_ms <= (int64_t)filter->used_within_ms);
}

static void choose_some(void *data, struct db *db)
{
    struct shipment *shipment = data;
    sqlite3_stmt *query = db_query(
        db, "SELECT id, scope, label, key, used_ms FROM entries WHERE id > ? ORDER BY id LIMIT ?",
        "ii", shipment->cursor, (int64_t)ROWS_AT_ONCE);
    for (shipment->more = false; db_row(db, query); shipment->more = true) {
        shipment->cursor = sqlite3_column_int64(query, 0);
        if (!is_in_scope(&shipment->transfer, db_text(query, 1)) ||
            !is_wanted(shipment->transfer.body, db_text(query, 2), db_bytes(query, 3),
                       sqlite3_column_int64(query, 4)))
            continue;
        struct entry *entry = catalog_load(db, shipment->cursor);
        if (entry && !request_fact(entry->wire->request, FACT_PRIVATE)) {
            buf_add(&shipment->ids, &entry->id, sizeof entry->id);
            shipment->header.entries++;
            shipment->header.output_bytes += entry_output_bytes(entry);
            shipment->header.record_bytes += wire__entry__get_packed_size(entry->wire);
        } else {
            shipment->transfer.outcome.skipped++;
        }
        entry_unref(entry);
    }
    if (shipment->ids.failed)
        db_out_of_memory(db);
}

static void load(void *data, struct db *db)
{
    struct shipment *shipment = data;
    shipment->loaded = catalog_load(db, shipment->cursor);
}

static bool send_output(FILE *out, uint64_t number, const Wire__Output *output, int from,
                        struct error *error)
{
    struct member member = member_of_output(number, output);
    if (!member_write(out, &member, NULL, error))
        return false;
    char block[TRANSFER_BLOCK];
    ssize_t size;
    for (uint64_t at = 0; at < output->size; at += size) {
        uint64_t left = output->size - at;
        size = pread(from, block, left < sizeof block ? left : sizeof block, (off_t)at);
        if (size <= 0) { /* nothing can follow half a member, so the client is only cut off */
            log_error("export: %s could not be read to its end", output->name);
            shutdown(fileno(out), SHUT_WR);
            return fail(error, ERR_SYSTEM, "read %s", output->name);
        }
        if (!stream_write(out, block, size, error))
            return false;
    }
    return true;
}

static bool send_entry(struct transfer *transfer, const struct entry *entry, struct error *error)
{
    struct descriptors outputs;
    if (!entry || !folder_verify(entry, error) || !folder_open(entry, &outputs, error)) {
        transfer->outcome.skipped++;
        return !entry || error->code == ERR_INVALID;
    }
    uint64_t number = ++transfer->outcome.entries;
    transfer->outcome.bytes += entry_output_bytes(entry);
    bool ok = member_write_message(transfer->client.out, member_of_entry(number, 0).name,
                                   &entry->wire->base, error);
    for (size_t i = 0; ok && i < outputs.count; i++)
        ok = send_output(transfer->client.out, number, entry->wire->product->outputs[i],
                         outputs.fds[i], error);
    descriptors_close(&outputs);
    return ok;
}

static bool work(struct transfer *transfer, struct error *error)
{
    struct shipment *shipment = container_of(transfer, struct shipment, transfer);
    bundle__header__init(&shipment->header);
    shipment->header.format = BUNDLE_FORMAT;
    shipment->header.release = KERNCACHE_VERSION;
    bool ok = true;
    for (shipment->more = true; ok && shipment->more;)
        ok = transfer_goes_on(transfer, error) && index_call(choose_some, shipment, error);
    ok = ok &&
         member_write_message(transfer->client.out, MEMBER_HEADER, &shipment->header.base, error);
    for (uint64_t i = 0; ok && i < shipment->header.entries; i++) {
        shipment->cursor = ((const int64_t *)shipment->ids.data)[i];
        shipment->loaded = NULL;
        ok = index_call(load, shipment, error) && send_entry(transfer, shipment->loaded, error);
        entry_unref(shipment->loaded);
    }
    buf_free(&shipment->ids);
    return ok;
}

void call_export(struct call *call, const Bundle__Export *body)
{
    struct error error;
    if (*body->scope && !access_may_see(&call->peer, body->scope)) {
        error_set(&error, ERR_DENIED, "the scope '%s' is not yours to export", body->scope);
        call_fail(call, &error);
    } else if (body->n_names + body->n_keys > MOST_FILTERS) {
        error_set(&error, ERR_LIMIT, "an export takes at most %d names and keys", MOST_FILTERS);
        call_fail(call, &error);
    } else {
        struct shipment *shipment = calloc(1, sizeof *shipment);
        transfer_start((struct transfer *)shipment, call, work);
    }
}
