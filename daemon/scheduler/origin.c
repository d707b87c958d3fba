#include "daemon/scheduler/origin.h"

#include "base/files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LONGEST_LINEAGE = 64
};

struct process {
    uint32_t pid, parent, session;
};

static uint64_t own_pid_namespace(void)
{
    struct stat info;
    return stat("/proc/self/ns/pid", &info) ? 0 : info.st_ino;
}

/* False where /proc was mounted for another PID namespace than the daemon's. */
static bool proc_has_own_pids(void)
{
    char pid[16] = "";
    return readlink("/proc/self", pid, sizeof pid - 1) > 0 && strtol(pid, NULL, 10) == getpid();
}

static uint32_t field_of(const char *status, const char *name)
{
    const char *line = strstr(status, name);
    return line ? strtoul(line + strlen(name), NULL, 10) : 0;
}

/* Unlike /proc/PID/stat, /proc/PID/status does not wait for a process that is stuck in exec(). */
static bool read_process(uint32_t pid, struct process *process)
{
    char path[PATH_MAX];
    struct buf status = {0};
    struct error ignored;
    path_format(path, "/proc/%u/status", pid);
    bool ok = read_file(path, INT_MAX, &status, &ignored);
    if (ok)
        *process = (struct process){.pid = pid,
                                    .parent = field_of(buf_text(&status), "\nPPid:"),
                                    .session = field_of(buf_text(&status), "\nNSsid:")};
    buf_free(&status);
    return ok;
}

/* A process is in its parent's session unless it leads its own, or the parent has adopted it. */
static bool seems_orphaned(const struct process *process, const struct process *parent)
{
    return parent->pid == 1 ||
           (process->session != parent->session && process->session != process->pid);
}

static void read_lineage(struct origin *origin, struct process process, struct arena *arena)
{
    uint32_t *lineage = NULL;
    size_t count = 0;
    ARENA_PUSH(arena, lineage, count, process.pid);
    for (size_t i = 1; i < LONGEST_LINEAGE && process.parent; i++) {
        struct process parent = {.pid = process.parent, .session = process.session};
        read_process(parent.pid, &parent); /* a hidden parent ends the lineage */
        if (!origin->orphan && seems_orphaned(&process, &parent))
            origin->orphan = process.pid;
        ARENA_PUSH(arena, lineage, count, parent.pid);
        process = parent;
    }
    origin->pid_namespace = own_pid_namespace();
    origin->lineage = lineage;
    origin->lineage_count = count;
    origin->verified = true;
}

struct origin origin_of_request(const struct peer *peer, const Wire__Build *build,
                                struct arena *arena)
{
    struct origin origin = {.user = peer->user,
                            .pid_namespace = build->pid_namespace,
                            .lineage = build->lineage,
                            .lineage_count = build->n_lineage,
                            .thread = build->thread,
                            .blocking = build->blocking,
                            .in_build = build->in_build};
    if (origin.lineage_count > LONGEST_LINEAGE)
        origin.lineage_count = LONGEST_LINEAGE;
    struct process client;
    if (origin.lineage_count && peer->pid > 0 && proc_has_own_pids() &&
        read_process(peer->pid, &client))
        read_lineage(&origin, client, arena);
    return origin;
}

struct origin origin_of_runner(uint64_t user, const uint32_t *pid)
{
    return (struct origin){.user = user,
                           .pid_namespace = own_pid_namespace(),
                           .lineage = pid,
                           .lineage_count = 1,
                           .verified = true};
}
