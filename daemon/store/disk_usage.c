#include "daemon/store/disk_usage.h"

#include "base/files.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/db.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
    SECTOR = 512, /* the unit of st_blocks */
    BLOCK = 4096,
    INODE = SECTOR,
    ROWS = SECTOR /* an entry's rows in the tables and their indexes, beside its body */
};

static uint64_t round_up(uint64_t size, uint64_t unit)
{
    return (size + unit - 1) / unit * unit;
}

/* ZFS and NFS report a new file's blocks late, so the length gives the least that is counted. */
static uint64_t room_for(const struct stat *status)
{
    uint64_t reported = (uint64_t)status->st_blocks * SECTOR;
    uint64_t least = round_up(status->st_size, BLOCK);
    return INODE + (reported > least ? reported : least);
}

static uint64_t measure_overhead(const char *scope, uint64_t id)
{
    uint64_t overhead = ROWS;
    DIR *folder = open_folder(cache_dir_entry_path(scope, id).text);
    if (!folder)
        return overhead;
    for (const struct dirent *item = readdir(folder); item; item = readdir(folder)) {
        struct stat status;
        if (!strcmp(item->d_name, ".."))
            continue;
        if (fstatat(dirfd(folder), item->d_name, &status, AT_SYMLINK_NOFOLLOW))
            continue;
        overhead += room_for(&status) - (S_ISREG(status.st_mode) ? status.st_size : 0);
    }
    closedir(folder);
    return overhead;
}

void disk_usage_count(struct db *db, const char *scope, uint64_t id)
{
    if (db_number(db, "SELECT 1 FROM overhead WHERE id = ?", "i", id))
        return;
    db_run(db,
           "INSERT INTO overhead VALUES (?1, ifnull((SELECT scope FROM entries WHERE id = ?1), ''),"
           " ?2)",
           "ii", id, measure_overhead(scope, id));
}
