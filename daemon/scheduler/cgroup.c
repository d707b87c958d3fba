#include "daemon/scheduler/cgroup.h"

#include "base/files.h"
#include "base/text.h"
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

static bool write_control(const char *folder, const char *name, const char *format, uintmax_t value)
{
    char path[PATH_MAX];
    if (!path_format(path, "%s/%s", folder, name))
        return false;
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    int written = dprintf(fd, format, value);
    close_fd(&fd);
    return written > 0;
}

static const char *read_control(const char *folder, const char *name, struct buf *text)
{
    char path[PATH_MAX];
    struct error absent;
    buf_free(text);
    if (path_format(path, "%s/%s", folder, name))
        read_file(path, INT_MAX, text, &absent);
    return buf_text(text);
}

static bool make_child(char *path, const char *parent, const char *name)
{
    if (!path_format(path, "%s/%s", parent, name))
        return false;
    return mkdir(path, 0755) == 0 || errno == EEXIST;
}

static bool find_own_cgroup(char *path)
{
    struct buf text = {0};
    const char *membership = read_control("/proc/self", "cgroup", &text);
    bool found = starts_with(membership, "0::");
    if (found) {
        const char *name = membership + strlen("0::");
        found = path_format(path, "/sys/fs/cgroup%.*s", (int)strcspn(name, "\n"), name);
    }
    buf_free(&text);
    return found;
}

/* Whether the cgroup has the memory controller, and no process but this one. */
static bool is_delegated(const char *folder)
{
    char alone[32];
    struct buf text = {0};
    snprintf(alone, sizeof alone, "%d\n", getpid());
    bool has_memory = strstr(read_control(folder, "cgroup.controllers", &text), "memory");
    bool is_alone = !strcmp(read_control(folder, "cgroup.procs", &text), alone);
    buf_free(&text);
    return has_memory && is_alone;
}

/* A cgroup that enables a controller for its children may hold no process itself. */
static bool make_tree(const char *folder)
{
    char leaf[PATH_MAX];
    if (!make_child(leaf, folder, "daemon"))
        return false;
    if (!write_control(leaf, "cgroup.procs", "%ju", getpid()))
        return false;
    if (!write_control(folder, "cgroup.subtree_control", "+memory", 0))
        return false;
    return make_child(builds, folder, "builds");
}

bool cgroup_adopt(const char *folder)
{
    char own[PATH_MAX];
    builds[0] = '\0';
    if (!folder) {
        if (!find_own_cgroup(own))
            return false;
        folder = own;
    }
    if (!is_delegated(folder))
        return false;
    if (!make_tree(folder)) {
        builds[0] = '\0';
        return false;
    }
    log_info("builds run in the cgroup %s", builds);
    return true;
}

static bool move_into_leaf(uint64_t build, pid_t runner, uint64_t budget)
{
    char name[32], leaf[PATH_MAX];
    snprintf(name, sizeof name, "%" PRIu64, build);
    if (!write_control(builds, "memory.max", "%ju", budget))
        return false;
    if (!make_child(leaf, builds, name))
        return false;
    return write_control(leaf, "cgroup.procs", "%ju", runner);
}

void cgroup_enter(uint64_t build, pid_t runner, uint64_t budget)
{
    if (!*builds)
        return;
    if (!move_into_leaf(build, runner, budget))
        log_warning("a build runs outside %s: %s", builds, strerror(errno));
}

void cgroup_remove(uint64_t build)
{
    char leaf[PATH_MAX];
    if (!*builds || !path_format(leaf, "%s/%" PRIu64, builds, build))
        return;
    write_control(leaf, "cgroup.kill", "1", 0);
    for (int tries = 0; tries < REMOVE_TRIES; tries++) {
        if (rmdir(leaf) == 0 || errno != EBUSY)
            return;
        nanosleep(&(struct timespec){.tv_nsec = REMOVE_PAUSE_NS}, NULL);
    }
}
