#include "daemon/scheduler/cgroup.h"

#include "base/files.h"
#include "daemon/core/log.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    REMOVE_TRIES = 100,
    REMOVE_PAUSE_NS = 10 * 1000 * 1000
};

static char builds[PATH_MAX]; /* "" without a delegated cgroup */

static bool put(const char *folder, const char *name, const char *format, uintmax_t value)
{
    char path[PATH_MAX];
    int fd = path_format(path, "%s/%s", folder, name) ? open(path, O_WRONLY | O_CLOEXEC) : -1;
    bool ok = fd >= 0 && dprintf(fd, format, value) > 0;
    close_fd(&fd);
    return ok;
}

static const char *get(const char *folder, const char *name, struct buf *text)
{
    char path[PATH_MAX];
    struct error absent;
    buf_free(text);
    if (path_format(path, "%s/%s", folder, name))
        read_file(path, INT_MAX, text, &absent);
    return buf_text(text);
}

static bool make(char *path, const char *parent, const char *name)
{
    return path_format(path, "%s/%s", parent, name) && (!mkdir(path, 0755) || errno == EEXIST);
}

bool cgroup_adopt(const char *folder)
{
    char own[PATH_MAX], leaf[PATH_MAX], alone[32];
    struct buf text = {0};
    const char *membership = get("/proc/self", "cgroup", &text);
    if (!folder && !strncmp(membership, "0::", 3) &&
        path_format(own, "/sys/fs/cgroup%.*s", (int)strcspn(membership + 3, "\n"), membership + 3))
        folder = own;
    snprintf(alone, sizeof alone, "%d\n", getpid());
    bool ok = folder && strstr(get(folder, "cgroup.controllers", &text), "memory") &&
              !strcmp(get(folder, "cgroup.procs", &text), alone) && make(leaf, folder, "daemon") &&
              put(leaf, "cgroup.procs", "%ju", getpid()) &&
              put(folder, "cgroup.subtree_control", "+memory", 0) && make(builds, folder, "builds");
    buf_free(&text);
    if (ok)
        log_info("builds run in the cgroup %s", builds);
    else
        builds[0] = '\0';
    return ok;
}

void cgroup_enter(uint64_t build, pid_t runner, uint64_t budget)
{
    char name[32], leaf[PATH_MAX];
    snprintf(name, sizeof name, "%" PRIu64, build);
    if (*builds && !(put(builds, "memory.max", "%ju", budget) && make(leaf, builds, name) &&
                     put(leaf, "cgroup.procs", "%ju", runner)))
        log_warning("a build runs outside %s: %s", builds, strerror(errno));
}

void cgroup_remove(uint64_t build)
{
    char leaf[PATH_MAX];
    if (!*builds || !path_format(leaf, "%s/%" PRIu64, builds, build))
        return;
    put(leaf, "cgroup.kill", "1", 0);
    for (int tries = 0; tries < REMOVE_TRIES && rmdir(leaf) && errno == EBUSY; tries++)
        nanosleep(&(struct timespec){.tv_nsec = REMOVE_PAUSE_NS}, NULL);
}
