#include "proto/disk.h"

#include "base/host.h"

#include <errno.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

Admin__Disk disk_inspect(struct arena *arena, const char *folder)
{
    Admin__Disk disk = ADMIN__DISK__INIT;
    struct statvfs status = {0};
    disk.folder = arena_strdup(arena, folder);
    if (statvfs(folder, &status) || access(folder, W_OK | X_OK))
        disk.problem = arena_strdup(arena, strerror(errno));
    disk.noexec = status.f_flag & ST_NOEXEC;
    disk.network = is_network_folder(folder);
    /* A filesystem without a limit reports a total of 0. */
    disk.free_bytes = status.f_blocks ? (uint64_t)status.f_bavail * status.f_frsize : INT64_MAX;
    disk.no_inodes = status.f_files && !status.f_favail;
    return disk;
}
