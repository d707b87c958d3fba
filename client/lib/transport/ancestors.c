#include "client/lib/transport/ancestors.h"

#include "base/files.h"
#include "base/paths.h"
#include "client/lib/transport/proc_stat.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_ANCESTORS = 63
};

static uint32_t parent_of(uint32_t pid)
{
    char folder[PATH_MAX];
    path_format(folder, "/proc/%u", pid);
    return proc_stat_read(folder).parent;
}

void ancestors_describe(struct arena *arena, Wire__Build *build)
{
    struct stat pid_namespace;
    build->pid_namespace = stat("/proc/self/ns/pid", &pid_namespace) ? 0 : pid_namespace.st_ino;
    build->in_build = getenv(NESTED_MARKER) != NULL;
    ARENA_PUSH(arena, build->lineage, build->n_lineage, (uint32_t)getpid());
    uint32_t pid = getppid();
    for (int count = 0; pid && count < MOST_ANCESTORS; count++, pid = parent_of(pid))
        ARENA_PUSH(arena, build->lineage, build->n_lineage, pid);
}
