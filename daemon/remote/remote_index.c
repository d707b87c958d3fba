#include "daemon/remote/remote_index.h"

#include "daemon/store/import.h"
#include "proto/manifest.h"

#include <inttypes.h>

static struct object_name make_name(const char *audience, const struct digest *digest,
                                    const char *suffix)
{
    struct object_name name;
    snprintf(name.text, sizeof name.text, "%s.%s.%s", audience, hex(digest, DIGEST_SIZE).text,
             suffix);
    return name;
}

struct object_name remote_index_name(const char *audience, const struct digest *key)
{
    return make_name(audience, key, "v1");
}

struct object_name remote_index_lease_name(const char *audience, const struct digest *key)
{
    return make_name(audience, key, "lease");
}

struct object_name remote_index_trail_name(const char *audience, const struct digest *key)
{
    return make_name(audience, key, "next");
}

struct object_name remote_index_withdrawals_name(const char *audience)
{
    return make_name(audience, &(struct digest){0}, "withdrawn");
}

struct object_name remote_index_piece_name(const char *audience, const struct digest *record,
                                           uint64_t number)
{
    char suffix[24];
    snprintf(suffix, sizeof suffix, "%" PRIu64, number);
    return make_name(audience, record, suffix);
}

struct digest remote_index_record_digest(const char *audience, const struct digest *key,
                                         bytes_t entry)
{
    hasher_t hasher;
    hasher_start(&hasher);
    hasher_text(&hasher, "kerncache record 1");
    hasher_text(&hasher, audience);
    hasher_field(&hasher, key, sizeof *key);
    hasher_field(&hasher, entry.data, entry.len);
    return hasher_finish(&hasher);
}

Bundle__Record *remote_index_make_record(const struct entry *entry, const char *audience,
                                         const struct key_pair *pair, struct arena *arena)
{
    const Wire__Product *product = entry->wire->product;
    Bundle__Record record = BUNDLE__RECORD__INIT;
    record.entry = message_pack(arena, &entry->wire->base);
    if (arena->failed)
        return NULL;
    struct digest digest = remote_index_record_digest(audience, &entry->key, record.entry);
    record.signature = signature_make(arena, pair, &digest);
    digest = manifest_digest(product);
    record.variant = bytes_of(arena_copy(arena, &digest, sizeof digest), sizeof digest);
    return arena->failed ? NULL : arena_copy(arena, &record, sizeof record);
}

struct entry *remote_index_open_record(const Bundle__Record *record,
                                       const struct shared_scope *shared_scope,
                                       const struct digest *key, const struct keyring *trusted,
                                       struct error *error)
{
    struct digest digest = remote_index_record_digest(shared_scope->audience, key, record->entry);
    if (!signature_check(record->signature, trusted, &digest, error))
        return NULL;
    struct entry *entry = store_import_parse(record->entry, shared_scope->scope, error);
    if (!entry || digest_equal(&entry->key, key))
        return entry;
    error_set(error, ERR_INVALID, "it is for another request");
    entry_unref(entry);
    return NULL;
}

static bool bytes_equal(bytes_t a, bytes_t b)
{
    return a.len == b.len && !memcmp(a.data, b.data, b.len);
}

/* Records of other signers stay, since not every node need trust the same keys. */
bytes_t remote_index_add(bytes_t old, Bundle__Record *record, struct arena *arena)
{
    struct arena scratch = {0};
    const Bundle__RemoteIndex *before =
        message_unpack(&scratch, &bundle__remote_index__descriptor, old);
    Bundle__Record *records[MAX_VARIANTS] = {record};
    Bundle__RemoteIndex remote_index = BUNDLE__REMOTE_INDEX__INIT;
    remote_index.records = records;
    remote_index.n_records = 1;
    for (size_t i = 0; before && i < before->n_records && remote_index.n_records < MAX_VARIANTS;
         i++) {
        Bundle__Record *other = before->records[i];
        if (!other->signature || (bytes_equal(other->variant, record->variant) &&
                                  bytes_equal(other->signature->signer, record->signature->signer)))
            continue;
        records[remote_index.n_records++] = other;
        if (bundle__remote_index__get_packed_size(&remote_index) > MAX_OBJECT_BYTES)
            remote_index.n_records--;
    }
    bytes_t packed = message_pack(arena, &remote_index.base);
    arena_free(&scratch);
    return packed;
}
