#include "daemon/store/entry.h"

#include "base/clock.h"
#include "base/text.h"
#include "proto/manifest.h"
#include "proto/request.h"

#include <assert.h>
#include <stdio.h>

uint64_t entry_new_id(void)
{
    uint64_t id;
    randombytes_buf(&id, sizeof id);
    return id >> 1 | 1; /* positive in SQLite, and never 0 */
}

struct entry *entry_new(const char *scope)
{
    struct arena arena = {0};
    struct entry *entry = arena_alloc(&arena, sizeof *entry);
    if (!entry)
        return NULL;
    *entry =
        (struct entry){.id = entry_new_id(), .used_ms = wall_ms(), .references = 1, .arena = arena};
    snprintf(entry->scope, sizeof entry->scope, "%s", scope);
    return entry;
}

bool entry_check(const Wire__Entry *wire, struct error *error)
{
    if (!wire)
        return fail(error, ERR_PROTOCOL, "the entry is malformed");
    if (wire->format != ENTRY_FORMAT)
        return fail(error, ERR_PROTOCOL, "the entry has format %u; this release knows %d",
                    wire->format, ENTRY_FORMAT);
    if (!request_check(wire->request, error))
        return false;
    if (!product_check(wire->product, error))
        return false;
    for (size_t i = 0; i < wire->product->n_outputs; i++)
        if (wire->product->outputs[i]->digest.len != DIGEST_SIZE)
            return fail(error, ERR_PROTOCOL, "an output lacks its digest");
    return true;
}

bool entry_finish(struct entry *entry, struct error *error)
{
    const Wire__Product *product = entry->wire->product;
    entry->key = request_key(entry->wire->request);
    struct manifest_reader reader;
    manifest_open(&reader, product);
    for (struct row row; manifest_next(&reader, &row);)
        if (row.kind == ROW_FILE)
            ARENA_PUSH(&entry->arena, entry->digests, entry->digest_count, row.digest);
    for (size_t i = 0; i < product->n_outputs; i++)
        ARENA_PUSH(&entry->arena, entry->digests, entry->digest_count,
                   product->outputs[i]->digest.data);
    if (entry->arena.failed)
        return fail_memory(error);
    return true;
}

uint64_t entry_output_bytes(const struct entry *entry)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < entry->wire->product->n_outputs; i++)
        bytes += entry->wire->product->outputs[i]->size;
    return bytes;
}

struct entry *entry_ref(struct entry *entry)
{
    if (entry)
        entry->references++;
    return entry;
}

void entry_unref(struct entry *entry)
{
    if (!entry)
        return;
    assert(entry->references > 0);
    entry->references--;
    if (!entry->references) {
        struct arena arena = entry->arena;
        arena_free(&arena);
    }
}
