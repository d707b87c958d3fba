#include "daemon/home/upkeep.h"

#include "base/clock.h"
#include "base/files.h"
#include "daemon/core/log.h"
#include "daemon/remote/stores/folder_store.h"
#include "daemon/store/catalog.h"
#include "daemon/store/eviction_policy.h"
#include "daemon/store/host_folders.h"
#include "daemon/store/index_call.h"
#include "daemon/store/lower_store.h"
#include "daemon/store/query.h"
#include "proto/disk.h"

#include <inttypes.h>
#include <sys/stat.h>

enum {
    TRIM_EVERY_MS = 3600 * 1000,
    LONGEST_TRIM_MS = 10 * 60 * 1000,
    PARTS_OF_A_FULL_DISK = 4,
    ROWS_AT_ONCE = 256
};

/* ---- Trimming ---- */

static bool trim_to(const struct upkeep *upkeep, struct trim_limits limits,
                    struct trim_result *result)
{
    struct error error;
    struct deadline deadline = {.at = now_ms() + LONGEST_TRIM_MS, .cancel = -1};
    const char *folder = home_writer_folder(&upkeep->writer);
    if (!folder_store_trim(folder, &limits, deadline, result, &error)) {
        log_warning("trim %s: %s", folder, error.message);
        return false;
    }
    log_debug("trimmed %" PRIu64 " files from %s", result->removed_files, folder);
    return true;
}

bool upkeep_lacks_room(const struct home_writer *writer)
{
    struct disk_room room = disk_free(home_writer_folder(writer));
    return (uint64_t)room.bytes < writer->min_free / 2 ||
           room.inodes < eviction_policy_min_inodes(writer->min_free) / 2;
}

/* A limit of 0 would mean none. */
static uint64_t share_of(uint64_t used, int64_t free, int64_t wanted_free, bool halve)
{
    uint64_t share = eviction_policy_share((int64_t)used, free, wanted_free, PARTS_OF_A_FULL_DISK);
    if (halve && used / 2 < share)
        share = used / 2;
    return share ? share : 1;
}

/* `left` is what the store then has. */
static bool trim(const struct upkeep *upkeep, struct trim_result *left)
{
    const struct home_writer *writer = &upkeep->writer;
    if (!trim_to(upkeep, upkeep->limits, left))
        return false;
    bool halve = upkeep->wishes.halve && writer->min_free;
    if (!halve && !upkeep_lacks_room(writer))
        return true;
    struct disk_room room = disk_free(home_writer_folder(writer));
    int64_t min_inodes = eviction_policy_min_inodes(writer->min_free);
    struct trim_limits shares = {
        .max_bytes = share_of(left->bytes, room.bytes, (int64_t)writer->min_free, halve),
        .max_files = share_of(left->files, room.inodes, min_inodes, halve)};
    if (left->bytes <= shares.max_bytes && left->files <= shares.max_files)
        return true;
    return trim_to(upkeep, shares, left);
}

/* The node that finds a trim due renews the mark first, so that few others join it. */
static bool take_turn_to_trim(const struct home_writer *writer)
{
    char path[PATH_MAX];
    struct stat mark;
    struct error ignored; /* on a full disk, every node trims */
    path_format(path, "%s/trimmed", home_writer_folder(writer));
    if (!stat(path, &mark) && wall_ms() - mark.st_mtime * INT64_C(1000) < TRIM_EVERY_MS)
        return false;
    write_file(path, "", 0, 0600, &ignored);
    return true;
}

/* ---- Hosts' folders ---- */

static bool is_at_cap(const struct trim_result *usage, const struct trim_limits *limits)
{
    return (limits->max_bytes && usage->bytes >= limits->max_bytes) ||
           (limits->max_files && usage->files >= limits->max_files);
}

/* False if the entry is worth another try. Entries for which there is no room are given up. */
static bool save_entry(struct upkeep *upkeep, const struct entry *entry, struct trim_result *usage)
{
    if (!home_store_takes(entry) || home_store_has(&upkeep->writer, entry))
        return true;
    enum home_outcome outcome = home_store_put(&upkeep->writer, entry);
    if (outcome == HOME_STORED) {
        usage->bytes += entry_output_bytes(entry) + wire__entry__get_packed_size(entry->wire);
        usage->files += FILES_FOR_AN_ENTRY;
    }
    return outcome != HOME_FAILED;
}

/* False if the folder must stay for now. */
static bool save_entries(struct upkeep *upkeep, const char *folder, struct trim_result *usage)
{
    struct error error;
    if (!lower_store_state(folder).exists)
        return true;
    struct lower_store *store = lower_store_open(folder, &error);
    if (!store)
        return error.code == ERR_LOAD;
    uint64_t max_age = upkeep->limits.max_age_ms;
    struct buf ids = {0};
    lower_store_list(store, SCOPE_OWN, max_age ? wall_ms() - (int64_t)max_age : 0, &ids);
    bool ok = !ids.failed;
    for (size_t i = 0; ok && i < ids.size / sizeof(uint64_t); i++) {
        if (is_at_cap(usage, &upkeep->limits))
            break;
        struct entry *entry = lower_store_read(store, ((const uint64_t *)ids.data)[i]);
        if (entry)
            ok = save_entry(upkeep, entry, usage);
        entry_unref(entry);
    }
    buf_free(&ids);
    lower_store_close(store);
    return ok;
}

/* Each node starts at another folder. */
static void clear_hosts(struct upkeep *upkeep)
{
    struct arena arena = {0};
    struct strings folders = host_folders_list(&arena, upkeep->cache_folder);
    struct trim_result usage;
    bool measured = false;
    size_t first = randombytes_uniform((uint32_t)folders.count);
    for (size_t i = 0; i < folders.count; i++) {
        const char *folder = folders.items[(first + i) % folders.count];
        if (!host_folder_is_abandoned(folder))
            continue;
        if (upkeep->keeps_entries && !measured && !trim(upkeep, &usage))
            break;
        measured = true;
        if (!upkeep->keeps_entries || save_entries(upkeep, folder, &usage))
            host_folder_remove(folder);
    }
    upkeep->wishes.trim |= measured;
    arena_free(&arena);
}

/* ---- The node's own entries ---- */

struct own_entries {
    int64_t since, cursor;
    bool more;
    struct buf ids;
    struct entry *loaded;
};

static bool note_row(void *data, const struct entry_row *row)
{
    struct own_entries *own = data;
    own->more = true;
    own->cursor = (int64_t)row->id;
    if (row->created_ms >= own->since)
        buf_add(&own->ids, &row->id, sizeof row->id);
    return true;
}

static void list_some(void *data, struct db *db)
{
    struct own_entries *own = data;
    query_by_id(db, own->cursor, ROWS_AT_ONCE, note_row, own);
}

static void load_one(void *data, struct db *db)
{
    struct own_entries *own = data;
    own->loaded = catalog_load(db, own->cursor);
}

static void share_own_entries(struct upkeep *upkeep)
{
    struct own_entries own = {.since = upkeep->wishes.share_since, .more = true};
    struct trim_result added = {0};
    struct error error;
    bool ok = true;
    while (ok && own.more) {
        own.more = false;
        ok = index_call(list_some, &own, &error);
    }
    for (size_t i = 0; ok && i < own.ids.size / sizeof(uint64_t); i++) {
        own.cursor = ((const int64_t *)own.ids.data)[i];
        own.loaded = NULL;
        ok = index_call(load_one, &own, &error);
        if (ok && own.loaded)
            ok = save_entry(upkeep, own.loaded, &added);
        entry_unref(own.loaded);
    }
    buf_free(&own.ids);
    upkeep->wishes.trim |= added.files > 0;
}

void upkeep_run(struct upkeep *upkeep)
{
    struct trim_result left;
    bool writable = upkeep->writer.cluster;
    if (writable && upkeep->wishes.halve) /* a job is short of room just now */
        trim(upkeep, &left);
    upkeep->wishes.halve = false;
    if (writable && upkeep->wishes.share_since)
        share_own_entries(upkeep);
    if (writable || !upkeep->keeps_entries)
        clear_hosts(upkeep);
    if (writable && (take_turn_to_trim(&upkeep->writer) || upkeep->wishes.trim))
        trim(upkeep, &left);
}
