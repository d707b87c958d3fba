/* The pieces go first and the shelf last, so that no node finds half an entry. */
#include "daemon/remote/traffic.h"

#include "daemon/store/folders.h"

#include <unistd.h>

enum {
    SHELF_OVERHEAD = 16
};

static bool put(struct depot *depot, struct object_name name, bytes_t content,
                struct tally_sheet *sheet)
{
    return !cluster_is_out_of_time() &&
           depot_ask(depot, &(struct request){REQUEST_PUT, name, content}, sheet);
}

static bool put_pieces(struct depot *depot, const char *audience, const struct entry *entry,
                       const struct digest *record, struct tally_sheet *sheet)
{
    struct descriptors outputs;
    struct error ignored; /* it was evicted or removed */
    if (!folder_open(entry, &outputs, &ignored))
        return false;
    struct buf piece = {0};
    uint64_t number = 0, unsent = entry_output_bytes(entry);
    bool ok = true;
    for (size_t i = 0; ok && i < outputs.count; i++) {
        uint64_t left = entry->wire->product->outputs[i]->size;
        while (ok && left) {
            size_t room = MAX_OBJECT_BYTES - piece.size, size = left < room ? left : room;
            char *end = buf_reserve(&piece, size);
            if (!(ok = end && read(outputs.fds[i], end, size) == (ssize_t)size))
                break;
            buf_commit(&piece, size);
            left -= size;
            if ((unsent -= size) && size < room)
                continue;
            ok = put(depot, piece_named(audience, record, number++), bytes_of_buf(&piece), sheet);
            piece.size = 0;
        }
    }
    buf_free(&piece);
    descriptors_close(&outputs);
    return ok;
}

static bool put_record(struct depot *depot, struct object_name name, Bundle__Record *record,
                       struct arena *arena, struct tally_sheet *sheet)
{
    struct buf old = {0};
    struct request get = {REQUEST_GET, name, .reply = &old};
    bool ok = depot_ask(depot, &get, sheet);
    bytes_t shelf = shelf_add(bytes_of(old.data, ok && get.yes ? old.size : 0), record, arena);
    buf_free(&old);
    return ok && !arena->failed && put(depot, name, shelf, sheet);
}

bool traffic_upload(const struct cluster *cluster, struct depot *depot, const char *audience,
                    const struct entry *entry, struct tally_sheet *sheet)
{
    struct arena arena = {0};
    Bundle__Record *record = record_make(entry, audience, &cluster->key, &arena);
    bool ok = record && entry_output_bytes(entry) <= cluster->max_size &&
              bundle__record__get_packed_size(record) <= MAX_OBJECT_BYTES - SHELF_OVERHEAD;
    if (ok) {
        struct digest digest = record_digest(audience, &entry->key, record->entry);
        ok = put_pieces(depot, audience, entry, &digest, sheet) &&
             put_record(depot, object_named(audience, &entry->key, SHELF_SUFFIX), record, &arena,
                        sheet);
    }
    arena_free(&arena);
    return ok;
}
