#include "daemon/store/host_folders.h"

#include "base/clock.h"
#include "base/file_info.h"
#include "base/files.h"
#include "base/text.h"
#include "daemon/core/log.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/lower_store.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define DAY_MS INT64_C(86400000)
#define CLOSED_MS DAY_MS
#define UNCLOSED_MS \
    (7 * DAY_MS) /* its daemon was killed, or is idle on a host that we cannot see */
#define REMOVED_SUFFIX ".kerncache-removed"

struct strings host_folders_list(struct arena *arena, const char *cache_folder)
{
    struct strings folders = {0};
    const char *parent = arena_printf(arena, "%s/" HOST_FOLDERS, cache_folder);
    DIR *listing = open_folder(parent);
    if (!listing)
        return folders;
    for (const struct dirent *item = readdir(listing); item; item = readdir(listing)) {
        const char *path = arena_printf(arena, "%s/%s", parent, item->d_name);
        if (is_plain_name(item->d_name) && strcmp(path, cache_dir_root()) != 0)
            strings_add(arena, &folders, path);
    }
    closedir(listing);
    return folders;
}

/* A daemon has SQLite's lock on its index. Most network filesystems show that to other hosts. */
static bool index_is_locked(const char *folder)
{
    char path[PATH_MAX];
    int fd = path_format(path, "%s/" INDEX_FILE, folder) ? open_to_hash(path) : -1;
    struct flock lock = {.l_type = F_WRLCK};
    bool locked = fd >= 0 && !fcntl(fd, F_GETLK, &lock) && lock.l_type != F_UNLCK;
    close_fd(&fd);
    return locked;
}

/* The tag tells a store from whatever else a user keeps in a folder called hosts. */
static bool is_own_store(const char *folder)
{
    char path[PATH_MAX];
    struct stat status;
    struct error ignored;
    if (lstat(folder, &status) || !S_ISDIR(status.st_mode))
        return false;
    int fd = path_format(path, "%s/" CACHE_TAG, folder) ? open_to_hash(path) : -1;
    bool own = fd >= 0 && cache_dir_trusts(fd, path, 0, &ignored);
    close_fd(&fd);
    return own;
}

bool host_folder_is_abandoned(const char *folder)
{
    if (ends_with(folder, REMOVED_SUFFIX))
        return true;
    struct index_state index = lower_store_state(folder);
    if (!index.changed_ms)
        return false;
    if (wall_ms() - index.changed_ms < (index.closed ? CLOSED_MS : UNCLOSED_MS))
        return false;
    return is_own_store(folder) && !index_is_locked(folder);
}

/* The rename comes first, so that a daemon which starts there finds all of its store or none. */
void host_folder_remove(const char *folder)
{
    char removed[PATH_MAX];
    struct error error;
    bool renamed = ends_with(folder, REMOVED_SUFFIX);
    if (!host_folder_is_abandoned(folder))
        return;
    if (!path_format(removed, "%s%s", folder, renamed ? "" : REMOVED_SUFFIX))
        return;
    if (!renamed && rename(folder, removed))
        return;
    if (remove_tree(removed, &error))
        log_info("removed %s, which no daemon uses any more", folder);
    else
        log_debug("%s", error.message); /* another node is at it too, or the next round goes on */
}
