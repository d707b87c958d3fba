#include "daemon/home/home_store.h"

#include "base/files.h"
#include "daemon/core/settings.h"
#include "daemon/remote/upload.h"
#include "proto/disk.h"
#include "proto/manifest.h"
#include "proto/request.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    /* The store's own subfolders take up to 256 inodes, which no trim gives back. */
    FEWEST_FREE_INODES = 1024,
    PROBE_BYTES = 64 * 1024
};

static struct cluster *current;

void home_store_use(const struct home_folder *home)
{
    cluster_unref(current);
    current = home->writable ? cluster_of_folder(home->path) : NULL;
    if (current)
        current->key = home->key;
}

void home_writer_begin(struct home_writer *writer)
{
    *writer = (struct home_writer){.min_free = settings->min_free};
    if (!current)
        return;
    writer->cluster = cluster_ref(current);
    writer->key = current->key;
}

void home_writer_end(struct home_writer *writer)
{
    counter_deltas_flush(&writer->deltas);
    cluster_unref(writer->cluster);
    writer->cluster = NULL;
}

const char *home_writer_folder(const struct home_writer *writer)
{
    return writer->cluster->stores->url.base;
}

bool home_store_takes(const struct entry *entry)
{
    return !strcmp(entry->scope, SCOPE_OWN) && !request_fact(entry->wire->request, FACT_PRIVATE);
}

/* `*records` is NULL if there are none. */
static bool get_records(struct home_writer *writer, const struct digest *key, struct arena *arena,
                        const Bundle__RemoteIndex **records, struct error *error)
{
    struct buf bytes = {0};
    struct remote_request get = {
        .kind = REMOTE_GET, .name = remote_index_name(HOME_AUDIENCE, key), .reply = &bytes};
    bool ok = remote_store_send(writer->cluster->stores, &get, &writer->deltas);
    *records = NULL;
    if (!ok)
        *error = get.error;
    else if (get.found)
        *records = message_unpack(arena, &bundle__remote_index__descriptor, bytes_of_buf(&bytes));
    buf_free(&bytes);
    return ok;
}

bool home_store_has(struct home_writer *writer, const struct entry *entry)
{
    struct arena arena = {0};
    struct error ignored; /* the upload that follows meets the same */
    const Bundle__RemoteIndex *records;
    get_records(writer, &entry->key, &arena, &records, &ignored);
    struct digest variant = manifest_digest(entry->wire->product);
    bool found = false;
    for (size_t i = 0; records && i < records->n_records; i++) {
        bytes_t other = records->records[i]->variant;
        found |= other.len == DIGEST_SIZE && digest_equal(&variant, other.data);
    }
    arena_free(&arena);
    return found;
}

static bool leaves_room(const struct home_writer *writer, const struct entry *entry)
{
    struct disk_room room = disk_free(home_writer_folder(writer));
    return !writer->min_free || (room.inodes >= FEWEST_FREE_INODES &&
                                 (uint64_t)room.bytes / 2 >= entry_output_bytes(entry));
}

/* Only a write shows that a quota is used up, and NFS may say so as late as at close(). */
static bool is_full(const char *folder)
{
    static const char zeros[PROBE_BYTES];
    char path[PATH_MAX];
    path_format(path, "%s/.probe-XXXXXX", folder);
    int fd = mkostemp(path, O_CLOEXEC);
    int cause = fd >= 0 && write_all(fd, zeros, sizeof zeros) ? 0 : errno;
    if (fd >= 0 && close(fd))
        cause = errno;
    if (fd >= 0)
        unlink(path);
    return cause == EDQUOT || cause == ENOSPC;
}

static uint64_t failures(const struct home_writer *writer)
{
    const uint64_t *counts = writer->deltas.counts;
    return counts[COUNTER_remote_errors] + counts[COUNTER_remote_skipped];
}

static enum home_outcome upload(struct home_writer *writer, const struct entry *entry)
{
    if (!leaves_room(writer, entry))
        return HOME_REFUSED;
    struct cluster signer = {.key = writer->key, .max_size = writer->cluster->max_size};
    uint64_t before = failures(writer);
    if (upload_entry(&signer, writer->cluster->stores, HOME_AUDIENCE, entry, &writer->deltas))
        return HOME_STORED;
    if (failures(writer) == before && !cluster_is_out_of_time())
        return HOME_REFUSED;
    return is_full(home_writer_folder(writer)) ? HOME_FULL : HOME_FAILED;
}

enum home_outcome home_store_put(struct home_writer *writer, const struct entry *entry)
{
    enum home_outcome outcome = upload(writer, entry);
    writer->deltas
        .counts[outcome == HOME_STORED ? COUNTER_remote_uploads : COUNTER_remote_dropped]++;
    return outcome;
}

static bool delete_object(struct home_writer *writer, struct object_name name, struct error *error)
{
    struct remote_request request = {.kind = REMOTE_DELETE, .name = name};
    if (remote_store_send(writer->cluster->stores, &request, &writer->deltas))
        return true;
    *error = request.error;
    return false;
}

bool home_store_delete(struct home_writer *writer, const struct digest *key, struct error *error)
{
    struct arena arena = {0};
    const Bundle__RemoteIndex *records;
    bool ok = get_records(writer, key, &arena, &records, error);
    if (records)
        ok = delete_object(writer, remote_index_name(HOME_AUDIENCE, key), error);
    for (size_t i = 0; ok && records && i < records->n_records; i++) {
        struct digest record =
            remote_index_record_digest(HOME_AUDIENCE, key, records->records[i]->entry);
        ok = delete_object(writer, remote_index_piece_name(HOME_AUDIENCE, &record, 0), error);
    }
    arena_free(&arena);
    return ok;
}
