/* The method "export". One pass over the index chooses the entries, since the header must state
 * their size, and a second sends them. */
#include "base/clock.h"
#include "base/container_of.h"
#include "base/text.h"
#include "daemon/admin/transfer.h"
#include "daemon/core/log.h"
#include "daemon/store/catalog.h"
#include "daemon/store/entry_folder.h"
#include "daemon/store/index_call.h"
#include "daemon/store/query.h"
#include "proto/request.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    ROWS_AT_ONCE = 64,
    MOST_FILTERS = 1024
};

struct bundle_export {
    struct transfer transfer;
    Bundle__Header header;
    struct buf ids;
    int64_t cursor; /* the last id seen, or the one to load */
    bool more;      /* the last choose_batch() saw a row */
    struct db *db;  /* within choose_batch() */
    struct entry *loaded;
};

/* When the entry was last used, as far as this export is concerned. 0 if it is none of the
 * caller's. Whoever has used another scope's entry has had its request, its manifest and its
 * outputs. */
static int64_t last_use(const struct bundle_export *export, const struct entry_row *row)
{
    const struct peer *peer = &export->transfer.peer;
    const char *wanted = ((const Bundle__Export *)export->transfer.body)->scope;
    if (*wanted)
        return strcmp(row->scope, wanted) ? 0 : row->used_ms;
    if (!strcmp(row->scope, peer->scope))
        return row->used_ms;
    if (!strcmp(row->scope, SCOPE_NODE) && access_may_see(peer, SCOPE_NODE))
        return row->used_ms;
    return query_last_use(export->db, row->id, peer->user);
}

/* The entry as it is exported, or NULL. Its `key` and `digests` remain those of the stored one. */
static struct entry *load_for_export(const struct bundle_export *export, struct db *db, uint64_t id)
{
    struct entry *entry = catalog_load(db, id);
    if (entry && !access_may_see(&export->transfer.peer, entry->scope))
        entry->wire->description = NULL; /* which no hit has shown to the caller */
    Wire__Request *request = entry ? entry->wire->request : NULL;
    if (!request || request->kind != WIRE__KIND__KIND_GROUP ||
        !starts_with(request->name, ADOPTED_PREFIX))
        return entry;
    request->name += strlen(ADOPTED_PREFIX);
    size_t kept = 0;
    for (size_t i = 0; i < request->n_facts; i++)
        if (strcmp(request->facts[i]->name, FACT_PRIVATE))
            request->facts[kept++] = request->facts[i];
    request->n_facts = kept;
    return entry;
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

static bool choose_entry(void *data, const struct entry_row *row)
{
    struct bundle_export *export = data;
    export->more = true;
    export->cursor = (int64_t)row->id;
    int64_t used_ms = last_use(export, row);
    if (!used_ms || !is_wanted(export->transfer.body, row->label, row->key, used_ms))
        return true;
    struct entry *entry = load_for_export(export, export->db, row->id);
    if (entry && !request_fact(entry->wire->request, FACT_PRIVATE)) {
        buf_add(&export->ids, &entry->id, sizeof entry->id);
        export->header.entries++;
        export->header.output_bytes += entry_output_bytes(entry);
        export->header.record_bytes += wire__entry__get_packed_size(entry->wire);
    } else {
        export->transfer.outcome.skipped++;
        export->transfer.outcome.lost += !entry;
    }
    entry_unref(entry);
    return true;
}

static void choose_batch(void *data, struct db *db)
{
    struct bundle_export *export = data;
    export->db = db;
    export->more = false;
    query_by_id(db, export->cursor, ROWS_AT_ONCE, choose_entry, export);
    if (export->ids.failed)
        index_fail_memory(db);
}

static void load(void *data, struct db *db)
{
    struct bundle_export *export = data;
    export->loaded = load_for_export(export, db, export->cursor);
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

static bool open_verified(const struct entry *entry, struct descriptors *outputs,
                          struct error *error)
{
    if (!entry_folder_verify(entry, error))
        return false;
    return entry_folder_open(entry, outputs, error);
}

/* An entry that was removed since it was chosen (NULL), or is damaged, is skipped. */
static bool send_entry(struct transfer *transfer, const struct entry *entry, struct error *error)
{
    struct descriptors outputs;
    if (!entry || !open_verified(entry, &outputs, error)) {
        transfer->outcome.skipped++;
        transfer->outcome.lost++;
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

static bool choose_all(struct bundle_export *export, struct error *error)
{
    do {
        if (!transfer_may_continue(&export->transfer, error))
            return false;
        if (!index_call(choose_batch, export, error))
            return false;
    } while (export->more);
    return true;
}

static bool send_all(struct bundle_export *export, struct error *error)
{
    struct transfer *transfer = &export->transfer;
    if (!member_write_message(transfer->client.out, MEMBER_HEADER, &export->header.base, error))
        return false;
    for (uint64_t i = 0; i < export->header.entries; i++) {
        export->cursor = ((const int64_t *)export->ids.data)[i];
        export->loaded = NULL;
        bool ok = index_call(load, export, error);
        if (ok)
            ok = send_entry(transfer, export->loaded, error);
        entry_unref(export->loaded);
        if (!ok)
            return false;
    }
    return true;
}

static bool work(struct transfer *transfer, struct error *error)
{
    struct bundle_export *export = container_of(transfer, struct bundle_export, transfer);
    bundle__header__init(&export->header);
    export->header.format = BUNDLE_FORMAT;
    export->header.release = KERNCACHE_VERSION;
    bool ok = choose_all(export, error);
    if (ok)
        ok = send_all(export, error);
    buf_free(&export->ids);
    return ok;
}

void call_export(struct admin_call *call, const Bundle__Export *body)
{
    struct error error;
    if (*body->scope && !access_may_see(&call->peer, body->scope)) {
        error_set(&error, ERR_DENIED, "the scope '%s' is not yours to export", body->scope);
        call_fail(call, &error);
    } else if (body->n_names + body->n_keys > MOST_FILTERS) {
        error_set(&error, ERR_LIMIT, "an export takes at most %d names and keys", MOST_FILTERS);
        call_fail(call, &error);
    } else {
        struct bundle_export *export = calloc(1, sizeof *export);
        transfer_start((struct transfer *)export, call, work);
    }
}
