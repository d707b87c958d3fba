#include "proto/disk.h"

#include "base/host.h"

#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

static int64_t at_most_int64(uint64_t number)
{
    return number < INT64_MAX ? (int64_t)number : INT64_MAX;
}

/* A filesystem without a limit reports a total of 0. */
static struct disk_room room_of(const struct statvfs *status)
{
    uint64_t bytes = (uint64_t)status->f_bavail * status->f_frsize;
    return (struct disk_room){.bytes = status->f_blocks ? at_most_int64(bytes) : INT64_MAX,
                              .inodes =
                                  status->f_files ? at_most_int64(status->f_favail) : INT64_MAX};
}

struct disk_room disk_free(const char *folder)
{
    struct statvfs status;
    if (statvfs(folder, &status))
        status = (struct statvfs){0};
    return room_of(&status);
}

Admin__Disk disk_inspect(struct arena *arena, const char *folder)
{
    Admin__Disk disk = ADMIN__DISK__INIT;
    struct statvfs status = {0};
    disk.folder = arena_strdup(arena, folder);
    if (statvfs(folder, &status) || access(folder, W_OK | X_OK))
        disk.problem = arena_strdup(arena, strerror(errno));
    disk.noexec = status.f_flag & ST_NOEXEC;
    disk.network = is_network_folder(folder);
    disk.free_bytes = room_of(&status).bytes;
    disk.no_inodes = !room_of(&status).inodes;
    return disk;
}
