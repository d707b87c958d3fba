#include "daemon/remote/pieces.h"

#include "base/clock.h"
#include "daemon/remote/remote_index.h"

#include <stdlib.h>

enum {
    /* Pieces are asked for in batches, so that a precompiled header of 40 pieces does not cost 40
     * round trips. */
    WIDEST_BATCH = 4
};

struct piece {
    struct remote_store *store;
    struct remote_request get;
    struct buf content;
    struct counter_deltas deltas;
    bool answered;
    pthread_t thread;
    bool has_thread;
};

struct pieces {
    const struct remote_entry *remote;
    struct counter_deltas *deltas;
    int64_t deadline;
    uint64_t next_number;
    uint64_t bytes_to_come; /* after the present batch */
    size_t next_width;

    struct piece batch[WIDEST_BATCH];
    size_t width, current;
    size_t taken; /* bytes of the current piece that were consumed */
};

struct pieces *pieces_open(const struct remote_entry *remote, struct counter_deltas *deltas)
{
    struct pieces *pieces = malloc(sizeof *pieces);
    if (!pieces)
        return NULL;
    uint32_t cost_ms = (uint32_t)remote->entry->wire->product->cost_ms;
    *pieces = (struct pieces){.remote = remote,
                              .deltas = deltas,
                              .deadline = now_ms() + remote->source.store->timeout_ms + cost_ms,
                              .bytes_to_come = entry_output_bytes(remote->entry),
                              .next_width = 1};
    return pieces;
}

void pieces_close(struct pieces *pieces)
{
    for (size_t i = 0; pieces && i < WIDEST_BATCH; i++)
        buf_free(&pieces->batch[i].content);
    free(pieces);
}

static void *get_piece(void *data)
{
    struct piece *piece = data;
    piece->answered = remote_store_send(piece->store, &piece->get, &piece->deltas);
    return NULL;
}

static void get_batch(struct pieces *pieces)
{
    const struct remote_entry *remote = pieces->remote;
    for (size_t i = 0; i < pieces->width; i++) {
        struct piece *piece = &pieces->batch[i];
        struct object_name name = remote_index_piece_name(remote->source.shared_scope->audience,
                                                          &remote->record, pieces->next_number++);
        piece->store = remote->source.store;
        piece->get =
            (struct remote_request){.kind = REMOTE_GET, .name = name, .reply = &piece->content};
        piece->deltas = (struct counter_deltas){0};
        piece->has_thread = i > 0 && !pthread_create(&piece->thread, NULL, get_piece, piece);
    }
    for (size_t i = 0; i < pieces->width; i++) {
        struct piece *piece = &pieces->batch[i];
        if (piece->has_thread)
            pthread_join(piece->thread, NULL);
        else
            get_piece(piece);
        for (size_t counter = 0; counter < COUNTERS; counter++)
            pieces->deltas->counts[counter] += piece->deltas.counts[counter];
    }
}

static bool check_piece(const struct piece *piece, uint64_t bytes_to_come, struct error *error)
{
    if (!piece->answered)
        return fail(error, ERR_DAEMON, "the store failed");
    if (!piece->get.found)
        return fail(error, ERR_MISS, "its outputs are gone");
    if (!piece->content.size || piece->content.size > bytes_to_come)
        return fail(error, ERR_INVALID, "a piece of its outputs has the wrong size");
    return true;
}

static bool next_batch(struct pieces *pieces, struct error *error)
{
    int64_t start = now_ms();
    if (start > pieces->deadline || cluster_is_out_of_time())
        return fail(error, ERR_TIMEOUT, "fetching it takes longer than building it did");
    uint64_t left = (pieces->bytes_to_come + MAX_OBJECT_BYTES - 1) / MAX_OBJECT_BYTES;
    pieces->width = left < pieces->next_width ? left : pieces->next_width;
    pieces->current = 0;
    get_batch(pieces);
    for (size_t i = 0; i < pieces->width; i++) {
        if (!check_piece(&pieces->batch[i], pieces->bytes_to_come, error))
            return false;
        pieces->bytes_to_come -= pieces->batch[i].content.size;
    }
    /* On a slow link, requests side by side would push each other past remote-timeout. */
    int64_t spare_ms = pieces->remote->source.store->timeout_ms / 2;
    bool is_fast = (now_ms() - start) * WIDEST_BATCH < spare_ms * (int64_t)pieces->width;
    pieces->next_width = is_fast ? WIDEST_BATCH : 1;
    return true;
}

bool pieces_read(void *data, void *bytes, size_t size, struct error *error)
{
    struct pieces *pieces = data;
    while (size) {
        if (pieces->current == pieces->width && !next_batch(pieces, error))
            return false;
        const struct buf *content = &pieces->batch[pieces->current].content;
        size_t left = content->size - pieces->taken, some = left < size ? left : size;
        bytes = mempcpy(bytes, content->data + pieces->taken, some);
        size -= some;
        pieces->taken += some;
        if (pieces->taken == content->size) {
            pieces->current++;
            pieces->taken = 0;
        }
    }
    return true;
}
