#include "client/lib/transport/ancestors.h"

#include "base/files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_ANCESTORS = 16
};

static uint32_t parent_of(uint32_t pid)
{
    char path[PATH_MAX];
    struct buf text = {0};
    struct error ignored;
    path_format(path, "/proc/%u/stat", pid);
    /* PID (NAME) STATE PARENT ..., where NAME may hold anything. */
    const char *end = read_file(path, INT_MAX, &text, &ignored) ? strrchr(text.data, ')') : NULL;
    uint32_t parent = end && strlen(end) > 4 ? strtoul(end + 4, NULL, 10) : 0;
    buf_free(&text);
    return parent;
}

void ancestors_describe(struct arena *arena, Wire__Build *build)
{
    struct stat pid_namespace;
    build->pid_namespace = stat("/proc/self/ns/pid", &pid_namespace) ? 0 : pid_namespace.st_ino;
    ARENA_PUSH(arena, build->lineage, build->n_lineage, (uint32_t)getpid());
    uint32_t pid = getppid();
    for (int count = 0; pid && count < MOST_ANCESTORS; count++, pid = parent_of(pid))
        ARENA_PUSH(arena, build->lineage, build->n_lineage, pid);
}
