#include "daemon/remote/upload.h"

#include "daemon/store/entry_folder.h"

#include <unistd.h>

enum {
    REMOTE_INDEX_OVERHEAD = 16
};

static bool put(struct remote_store *store, struct object_name name, bytes_t content, bool more,
                struct counter_deltas *deltas)
{
    if (cluster_is_out_of_time())
        return false;
    struct remote_request request = {
        .kind = REMOTE_PUT, .name = name, .body = content, .more = more};
    return remote_store_send(store, &request, deltas);
}

static bool put_pieces(struct remote_store *store, const char *audience, const struct entry *entry,
                       const struct digest *record, struct counter_deltas *deltas)
{
    struct descriptors outputs;
    struct error ignored; /* the entry was evicted or removed */
    if (!entry_folder_open(entry, &outputs, &ignored))
        return false;
    struct buf piece = {0};
    uint64_t number = 0, unsent = entry_output_bytes(entry);
    bool ok = true;
    for (size_t i = 0; ok && i < outputs.count; i++) {
        uint64_t left = entry->wire->product->outputs[i]->size;
        while (ok && left) {
            size_t room = MAX_OBJECT_BYTES - piece.size, size = left < room ? left : room;
            char *end = buf_reserve(&piece, size);
            if (!end || read(outputs.fds[i], end, size) != (ssize_t)size) {
                ok = false;
                break;
            }
            buf_commit(&piece, size);
            left -= size;
            unsent -= size;
            if (unsent && size < room)
                continue;
            ok = put(store, remote_index_piece_name(audience, record, number++),
                     bytes_of_buf(&piece), unsent > 0, deltas);
            piece.size = 0;
        }
    }
    buf_free(&piece);
    descriptors_close(&outputs);
    return ok;
}

static bool put_record(struct remote_store *store, struct object_name name, Bundle__Record *record,
                       struct arena *arena, struct counter_deltas *deltas)
{
    struct buf old = {0};
    struct remote_request get = {.kind = REMOTE_GET, .name = name, .reply = &old};
    bool ok = remote_store_send(store, &get, deltas);
    bytes_t remote_index =
        remote_index_add(bytes_of(old.data, ok && get.found ? old.size : 0), record, arena);
    buf_free(&old);
    if (!ok || arena->failed)
        return false;
    return put(store, name, remote_index, false, deltas);
}

bool upload_entry(const struct cluster *cluster, struct remote_store *store, const char *audience,
                  const struct entry *entry, struct counter_deltas *deltas)
{
    struct arena arena = {0};
    Bundle__Record *record = remote_index_make_record(entry, audience, &cluster->key, &arena);
    bool ok = record && entry_output_bytes(entry) <= cluster->max_size &&
              bundle__record__get_packed_size(record) <= MAX_OBJECT_BYTES - REMOTE_INDEX_OVERHEAD;
    if (ok) {
        struct digest digest = remote_index_record_digest(audience, &entry->key, record->entry);
        ok = put_pieces(store, audience, entry, &digest, deltas);
        if (ok)
            ok =
                put_record(store, remote_index_name(audience, &entry->key), record, &arena, deltas);
    }
    arena_free(&arena);
    return ok;
}
