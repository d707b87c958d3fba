#include "client/cli/journal_folder.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/files.h"
#include "base/host.h"
#include "base/paths.h"
#include "base/text.h"
#include "client/lib/transport/connect.h"
#include "proto/disk.h"
#include "proto/journal.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    NAME_BYTES = 4, /* twice as many hexadecimal digits */
    MOST_JOURNALS = 128,
    MOST_KEPT_BYTES = 4 * MAX_JOURNAL_BYTES,
    /* Where less than SPARE_FACTOR times those is free, the journals give way to the job's files.
     */
    SPARE_FACTOR = 8,
    FEWEST_JOURNALS = 8,
    MOST_COMMAND_BYTES = 1024
};

/* On the node's own disk, since each request writes there: in the working folder of a daemon on
 * demand, and else in a node folder for the daemon's socket. */
static bool find_folder(char *path, struct daemon_address *address, struct error *error)
{
    if (!connect_find_address(NULL, address, error))
        return false;
    if (!*address->cache_dir && !make_node_folder(address->node_folder, address->socket, error))
        return false;
    const char *parent = *address->node_folder ? address->node_folder : address->cache_dir;
    if (!path_format(path, "%s/journals-%u", parent, geteuid()))
        return fail_errno(error, "%s", parent);
    return make_own_folder(path, error);
}

static bool is_journal_name(const char *name)
{
    return strlen(name) == 2 * NAME_BYTES && !name[strspn(name, "0123456789abcdef")];
}

static int latest_first(const void *a, const void *b)
{
    const struct journal_file *one = a, *other = b;
    return (one->written_ns < other->written_ns) - (one->written_ns > other->written_ns);
}

static bool list_in(struct arena *arena, const char *path, struct journal_file **files,
                    size_t *count, struct error *error)
{
    *files = NULL;
    *count = 0;
    DIR *folder = open_folder(path);
    if (!folder)
        return fail_errno(error, "list %s", path);
    for (struct dirent *item; (item = readdir(folder));) {
        struct stat status;
        if (!is_journal_name(item->d_name) ||
            fstatat(dirfd(folder), item->d_name, &status, AT_SYMLINK_NOFOLLOW) ||
            !S_ISREG(status.st_mode))
            continue;
        struct journal_file file = {.path = arena_printf(arena, "%s/%s", path, item->d_name),
                                    .written_ns = status.st_mtim.tv_sec * INT64_C(1000000000) +
                                                  status.st_mtim.tv_nsec,
                                    .size = status.st_size};
        file.name = path_name(file.path);
        ARENA_PUSH(arena, *files, *count, file);
    }
    closedir(folder);
    if (*count)
        qsort(*files, *count, sizeof **files, latest_first);
    return arena->failed ? fail_memory(error) : true;
}

bool journal_folder_list(struct arena *arena, struct journal_file **files, size_t *count,
                         struct error *error)
{
    char path[PATH_MAX];
    struct daemon_address address;
    if (!find_folder(path, &address, error))
        return false;
    return list_in(arena, path, files, count, error);
}

const char *journal_folder_current(void)
{
    const char *path = getenv(JOURNAL_VARIABLE);
    return path ? path_name(path) : "";
}

static bool is_disk_tight(const char *folder)
{
    struct disk_room room = disk_free(folder);
    return room.inodes < SPARE_FACTOR * MOST_JOURNALS ||
           room.bytes < SPARE_FACTOR * MOST_KEPT_BYTES;
}

static bool make_room(struct arena *arena, const char *folder, struct error *error)
{
    struct journal_file *files;
    size_t count;
    if (!list_in(arena, folder, &files, &count, error))
        return false;
    size_t most = is_disk_tight(folder) ? FEWEST_JOURNALS : MOST_JOURNALS;
    uint64_t bytes = 0;
    for (size_t i = 0; i < count; i++) {
        bytes += files[i].size;
        bool too_much = i + 1 >= most || bytes > MOST_KEPT_BYTES;
        if (too_much && strcmp(files[i].name, journal_folder_current()) != 0)
            unlink(files[i].path);
    }
    return true;
}

static Journal__Start describe_start(struct arena *arena, char **command,
                                     const struct daemon_address *address)
{
    Journal__Start start = JOURNAL__START__INIT;
    start.time_us = clock_ns(CLOCK_REALTIME) / 1000;
    start.parent = getppid();
    start.rank_plus_one = journal_rank_plus_one();
    start.outer = arena_strdup(arena, journal_folder_current());
    start.in_container = host_is_container();
    /* With a node folder, the cache is read-only, on a network, or another daemon's. */
    if (start.in_container && !*address->node_folder && is_container_folder(address->cache_dir))
        start.lost_folder = arena_strdup(arena, address->cache_dir);
    for (size_t room = MOST_COMMAND_BYTES; *command && room; command++) {
        size_t size = text_fit(*command, room - 1);
        ARENA_PUSH(arena, start.command, start.n_command, arena_strndup(arena, *command, size));
        room -= size + 1;
    }
    return start;
}

static const char *create_journal(struct arena *arena, char **command, struct error *error)
{
    char folder[PATH_MAX];
    struct daemon_address address;
    if (!find_folder(folder, &address, error))
        return NULL;
    if (!make_room(arena, folder, error))
        return NULL;
    Journal__Start start = describe_start(arena, command, &address);
    const int64_t seed[] = {start.time_us, getpid()};
    struct fingerprint name = fingerprint_of(seed, sizeof seed);
    const char *path = arena_printf(arena, "%s/%s", folder, hex(&name, NAME_BYTES).text);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0) {
        error_set_errno(error, "create %s", path);
        return NULL;
    }
    close_fd(&fd);
    if (journal_append(path, arena, &start.base) && !setenv(JOURNAL_VARIABLE, path, true))
        return path_name(path);
    unlink(path);
    error_set(error, ERR_SYSTEM, "write %s: the disk is full, or the size of files is limited",
              path);
    return NULL;
}

const char *journal_folder_add(struct arena *arena, char **command, struct error *error)
{
    const char *name = create_journal(arena, command, error);
    if (!name)
        unsetenv(JOURNAL_VARIABLE);
    return name;
}
