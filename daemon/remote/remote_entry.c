#include "daemon/remote/remote_entry.h"

#include "base/text.h"
#include "daemon/core/log.h"
#include "daemon/remote/remote_index.h"
#include "legacy/marks.h"
#include "proto/manifest.h"
#include "proto/request.h"

static void unref(struct remote_entry *remote)
{
    if (remote->entry->references == 1)
        cluster_unref(remote->cluster);
    entry_unref(remote->entry);
}

void remote_entries_free(struct remote_entries *entries)
{
    while (entries->count)
        unref(entries->items[--entries->count]);
}

void remote_entries_add(struct remote_entries *entries, struct remote_entry *remote)
{
    entry_ref(remote->entry);
    entries->items[entries->count++] = remote;
}

void remote_entries_adopt(struct remote_entries *found, struct cluster *cluster)
{
    for (size_t i = 0; i < found->count; i++)
        found->items[i]->cluster = cluster_ref(cluster);
}

struct remote_entry_summary remote_entry_summarize(const struct remote_entry *remote)
{
    return (struct remote_entry_summary){.entry = remote->entry,
                                         .build = remote->build,
                                         .copy = remote->copy,
                                         .downloaded = remote->downloaded};
}

bool remote_entry_was_tried(const struct remote_entry *remote, struct remote_tried tried)
{
    for (size_t i = 0; i < tried.count; i++)
        if (digest_equal(&tried.digests[i], &remote->build) ||
            digest_equal(&tried.digests[i], &remote->copy))
            return true;
    return false;
}

void remote_entry_log_ignored(struct source source, const struct digest *key, bool rejected,
                              const char *why, struct counter_deltas *deltas)
{
    deltas->counts[COUNTER_remote_rejected] += rejected;
    log_line(rejected ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG,
             "remote store %s: an entry for %s is ignored: %s", source.store->url.name,
             hex(key, 6).text, why);
}

/* Whether the row is about a named source file, or about a file like "k.c.gch" beside it. */
static bool is_about_named_source(const struct row *row, const Wire__Request *request)
{
    const char *name = path_name(row->path);
    for (size_t i = 0; i < request->n_facts; i++) {
        const Wire__Fact *fact = request->facts[i];
        const char *end = strcmp(fact->name, FACT_INPUT) ? NULL : strrchr(fact->value, ' ');
        size_t size = end ? (size_t)(end - fact->value) : 0;
        if (size && !strncmp(name, fact->value, size) && (!name[size] || name[size] == '.'))
            return true;
    }
    return false;
}

static struct digest digest_common_rows(const Wire__Entry *wire)
{
    hasher_t hasher;
    hasher_start(&hasher);
    struct manifest_reader reader;
    manifest_open(&reader, wire->product);
    for (struct row row; manifest_next(&reader, &row);) {
        if (is_about_named_source(&row, wire->request))
            continue;
        hasher_number(&hasher, (uint64_t)row.slot << 16 | row.flags << 8 | row.kind);
        hasher_text(&hasher, row.path);
        if (row.kind == ROW_FILE || row.kind == ROW_LISTING)
            hasher_bytes(&hasher, row.digest, DIGEST_SIZE);
        else
            hasher_text(&hasher, row.value ? row.value : "");
    }
    return hasher_finish(&hasher);
}

static struct digest digest_copy(const struct remote_entry *remote)
{
    hasher_t hasher;
    hasher_start(&hasher);
    hasher_text(&hasher, remote->source.store->url.name);
    hasher_text(&hasher, remote->entry->scope);
    hasher_bytes(&hasher, &remote->record, sizeof remote->record);
    return hasher_finish(&hasher);
}

/* NULL with ERR_MISS or ERR_LIMIT for an entry that is sound, but not to be used. */
static struct remote_entry *describe(struct entry *entry, const struct cluster *cluster,
                                     struct source source, bytes_t packed, struct error *error)
{
    const char *audience = source.shared_scope->audience;
    const char *mark = legacy_mark(entry->wire->request, entry->wire->product);
    struct remote_entry remote = {.entry = entry,
                                  .source = source,
                                  .record =
                                      remote_index_record_digest(audience, &entry->key, packed),
                                  .build = product_build_digest(entry->wire->product, &entry->key),
                                  .common_rows = digest_common_rows(entry->wire)};
    remote.copy = digest_copy(&remote);
    struct remote_entry *kept = NULL;
    if (mark)
        error_set(error, ERR_MISS, "it is from release 0.1, and %s", mark);
    else if (cluster_has_withdrawn(cluster, entry->scope, &remote.build))
        error_set(error, ERR_MISS, "it was withdrawn");
    else if (entry_output_bytes(entry) > cluster->max_size)
        error_set(error, ERR_LIMIT, "it is over remote-max-size");
    else if (entry_finish(entry, error))
        kept = arena_copy(&entry->arena, &remote, sizeof remote);
    if (entry->arena.failed)
        *error = out_of_memory;
    return kept;
}

static struct remote_entry *open_record(const Bundle__Record *record, const struct cluster *cluster,
                                        struct source source, const struct digest *key,
                                        struct counter_deltas *deltas)
{
    struct error error;
    struct entry *entry =
        remote_index_open_record(record, source.shared_scope, key, &cluster->trusted, &error);
    struct remote_entry *remote =
        entry ? describe(entry, cluster, source, record->entry, &error) : NULL;
    if (!remote) {
        remote_entry_log_ignored(source, key, !entry, error.message, deltas);
        entry_unref(entry);
    }
    return remote;
}

static void read_source(struct remote_entries *found, const struct cluster *cluster,
                        struct source source, const struct digest *key, struct remote_tried tried,
                        struct counter_deltas *deltas)
{
    struct arena arena = {0};
    struct buf bytes = {0};
    const Bundle__RemoteIndex *remote_index = NULL;
    if (source_get(source, remote_index_name(source.shared_scope->audience, key), &bytes, deltas)) {
        remote_index =
            message_unpack(&arena, &bundle__remote_index__descriptor, bytes_of_buf(&bytes));
        if (!remote_index || !remote_index->n_records)
            remote_entry_log_ignored(source, key, true, "it is malformed", deltas);
    }
    buf_free(&bytes);
    for (size_t i = 0; remote_index && i < remote_index->n_records && i < MAX_VARIANTS; i++) {
        struct remote_entry *remote =
            open_record(remote_index->records[i], cluster, source, key, deltas);
        if (remote && remote_entry_was_tried(remote, tried))
            unref(remote);
        else if (remote)
            found->items[found->count++] = remote;
    }
    arena_free(&arena);
}

void remote_entries_read(struct remote_entries *found, const struct cluster *cluster,
                         struct sources sources, const struct digest *key,
                         struct remote_tried tried, struct counter_deltas *deltas)
{
    for (size_t i = 0; i < sources.count && !found->count; i++)
        read_source(found, cluster, sources.items[i], key, tried, deltas);
}
