#include "base/shared_folder/trim.h"

#include "base/arena.h"
#include "base/clock.h"
#include "base/files.h"
#include "base/shared_folder/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    /* A writer adds to its file within remote-timeout. The rest allows for clocks that differ. */
    LEFTOVER_AGE_MS = 3600 * 1000
};

struct listed_file {
    const char *name;
    char shard[sizeof "XX"];
    int64_t used_ms;
    uint64_t bytes;
};

struct trim {
    const char *folder;
    const struct trim_limits *limits;
    struct trim_result *result;
    struct error *error;
    bool failed;
    int root;
    int64_t now;
    struct arena arena;
    struct listed_file *objects;
    size_t object_count;
};

/* Another trim may have been faster, which NFS can report as ESTALE. */
static void note_errno(struct trim *trim, const char *action, const char *shard, const char *name)
{
    if (trim->failed || errno == ENOENT || errno == ESTALE)
        return;
    trim->failed = true;
    error_set_errno(trim->error, "%s %s/%s/%s", action, trim->folder, shard, name);
}

static int open_shard(struct trim *trim, const char *shard)
{
    int fd = openat(trim->root, shard, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 && errno != ENOTDIR && errno != ELOOP)
        note_errno(trim, "open", shard, "");
    return fd;
}

static int64_t last_use(const struct stat *status)
{
    return status->st_mtim.tv_sec * INT64_C(1000) + status->st_mtim.tv_nsec / 1000000;
}

/* Filesystems that compress, or count blocks late, report fewer blocks than a file needs. */
static uint64_t disk_bytes(const struct stat *status)
{
    off_t allocated = status->st_blocks * S_BLKSIZE;
    return allocated > status->st_size ? allocated : status->st_size;
}

/* False if the file stays, as it does if it was used or replaced since it was listed. */
static bool unlink_if_unchanged(struct trim *trim, int shard, const struct listed_file *file)
{
    struct stat status;
    if (!fstatat(shard, file->name, &status, AT_SYMLINK_NOFOLLOW) &&
        last_use(&status) != file->used_ms)
        return false;
    if (!unlinkat(shard, file->name, 0) || errno == ENOENT)
        return true;
    note_errno(trim, "delete", file->shard, file->name);
    return false;
}

static bool remove_file(struct trim *trim, const struct listed_file *file)
{
    bool removed = trim->limits->dry_run;
    int shard = removed ? -1 : open_shard(trim, file->shard);
    if (shard >= 0)
        removed = unlink_if_unchanged(trim, shard, file);
    close_fd(&shard);
    if (!removed)
        return false;
    trim->result->removed_files++;
    trim->result->removed_bytes += file->bytes;
    trim->result->files--;
    trim->result->bytes -= file->bytes;
    return true;
}

static void list_file(struct trim *trim, int shard_fd, const char *shard, const char *name)
{
    enum shared_file_kind kind = shared_file_kind_of(shard, name);
    struct stat status;
    if (kind == SHARED_FILE_FOREIGN)
        return;
    if (fstatat(shard_fd, name, &status, AT_SYMLINK_NOFOLLOW)) {
        note_errno(trim, "look at", shard, name);
        return;
    }
    if (!S_ISREG(status.st_mode))
        return;
    struct listed_file file = {.name = arena_strdup(&trim->arena, name),
                               .shard = {shard[0], shard[1]},
                               .used_ms = last_use(&status),
                               .bytes = disk_bytes(&status)};
    trim->result->files++;
    trim->result->bytes += file.bytes;
    if (kind == SHARED_FILE_OBJECT)
        ARENA_PUSH(&trim->arena, trim->objects, trim->object_count, file);
    else if (kind == SHARED_FILE_PART && trim->now - file.used_ms > LEFTOVER_AGE_MS)
        trim->result->leftovers += remove_file(trim, &file);
}

static void list_shard(struct trim *trim, uint8_t number)
{
    char shard[sizeof "XX"];
    snprintf(shard, sizeof shard, "%02x", number);
    int fd = open_shard(trim, shard);
    if (fd < 0)
        return;
    DIR *listing = fdopendir(fd);
    if (!listing) {
        note_errno(trim, "list", shard, "");
        close_fd(&fd);
        return;
    }
    for (;;) {
        errno = 0;
        const struct dirent *item = readdir(listing);
        if (!item)
            break;
        list_file(trim, fd, shard, item->d_name);
    }
    if (errno)
        note_errno(trim, "list", shard, "");
    closedir(listing);
}

static int by_last_use(const void *first, const void *second)
{
    const struct listed_file *a = first, *b = second;
    return (a->used_ms > b->used_ms) - (a->used_ms < b->used_ms);
}

static bool must_go(const struct trim *trim, const struct listed_file *oldest)
{
    const struct trim_limits *limits = trim->limits;
    uint64_t age = trim->now > oldest->used_ms ? trim->now - oldest->used_ms : 0;
    return (limits->max_age_ms && age > limits->max_age_ms) ||
           (limits->max_bytes && trim->result->bytes > limits->max_bytes) ||
           (limits->max_files && trim->result->files > limits->max_files);
}

bool shared_folder_trim(const char *folder, const struct trim_limits *limits,
                        struct trim_result *result, struct error *error)
{
    *result = (struct trim_result){0};
    struct trim trim = {.folder = folder,
                        .limits = limits,
                        .result = result,
                        .error = error,
                        .root = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                        .now = wall_ms()};
    if (trim.root < 0)
        return fail_errno(error, "%s", folder);
    for (int number = 0; number < SHARD_COUNT; number++)
        list_shard(&trim, (uint8_t)number);
    bool listed = !trim.arena.failed;
    if (listed && trim.object_count) {
        qsort(trim.objects, trim.object_count, sizeof *trim.objects, by_last_use);
        for (size_t i = 0; i < trim.object_count && must_go(&trim, &trim.objects[i]); i++)
            remove_file(&trim, &trim.objects[i]);
    }
    arena_free(&trim.arena);
    close_fd(&trim.root);
    if (!listed)
        return fail_memory(error);
    return !trim.failed;
}
