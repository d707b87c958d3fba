#include "daemon/scheduler/inherited_limits.h"

#include "base/files.h"
#include "base/resources.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <linux/ioprio.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

static const int hard_limits[] = {RLIMIT_FSIZE, RLIMIT_AS,     RLIMIT_CPU,  RLIMIT_DATA,
                                  RLIMIT_NPROC, RLIMIT_NOFILE, RLIMIT_STACK};

enum trait {
    TRAIT_NICENESS,
    TRAIT_SCHEDULING,
    TRAIT_IO_CLASS,
    TRAIT_OOM_SCORE,
    TRAIT_NO_NEW_PRIVS,
    TRAIT_SECCOMP,
    TRAIT_CAPABILITIES,
    TRAIT_CORES,
    TRAIT_MEMORY,
    TRAITS
};

/* In each field, more is wider. A priority above the usual one counts as the usual one. */
struct limits {
    int64_t hard[COUNT(hard_limits)];
    int64_t traits[TRAITS];
};

static struct limits own;
static bool inherited;

static const char *read_proc(pid_t pid, const char *name, struct buf *text)
{
    char path[PATH_MAX];
    struct error absent;
    buf_free(text);
    path_format(path, "/proc/%d/%s", pid, name);
    read_file(path, INT_MAX, text, &absent);
    return buf_text(text);
}

static uint64_t status_field(const char *status, const char *name, int base)
{
    const char *at = strstr(status, name);
    return at ? strtoull(at + strlen(name), NULL, base) : 0;
}

static int64_t penalty(int64_t value)
{
    return value > 0 ? -value : 0;
}

static int64_t io_penalty(pid_t pid)
{
    long priority = syscall(SYS_ioprio_get, IOPRIO_WHO_PROCESS, pid);
    if (priority < 0)
        return 0;
    if (IOPRIO_PRIO_CLASS(priority) == IOPRIO_CLASS_IDLE)
        return -IOPRIO_BE_NR;
    if (IOPRIO_PRIO_CLASS(priority) == IOPRIO_CLASS_BE)
        return penalty((int64_t)IOPRIO_PRIO_DATA(priority) - IOPRIO_NORM);
    return 0;
}

static void read_traits(pid_t pid, int64_t *traits)
{
    struct buf text = {0};
    traits[TRAIT_NICENESS] = penalty(getpriority(PRIO_PROCESS, pid));
    traits[TRAIT_SCHEDULING] = -((sched_getscheduler(pid) & ~SCHED_RESET_ON_FORK) == SCHED_IDLE);
    traits[TRAIT_IO_CLASS] = io_penalty(pid);
    traits[TRAIT_OOM_SCORE] = penalty(strtol(read_proc(pid, "oom_score_adj", &text), NULL, 10));

    const char *status = read_proc(pid, "status", &text);
    traits[TRAIT_NO_NEW_PRIVS] = -(int64_t)status_field(status, "\nNoNewPrivs:", 10);
    traits[TRAIT_SECCOMP] = -(int64_t)(status_field(status, "\nSeccomp:", 10) +
                                       status_field(status, "\nSeccomp_filters:", 10));
    traits[TRAIT_CAPABILITIES] = __builtin_popcountll(status_field(status, "\nCapBnd:", 16));

    cpu_set_t cores;
    struct resources resources = {.jobs = CPU_SETSIZE, .memory = INT64_MAX};
    if (sched_getaffinity(pid, sizeof cores, &cores) == 0)
        resources.jobs = CPU_COUNT(&cores);
    resources_limit(&resources, read_proc(pid, "cgroup", &text), "/sys/fs/cgroup");
    traits[TRAIT_CORES] = (int64_t)resources.jobs;
    traits[TRAIT_MEMORY] = (int64_t)resources.memory;
    buf_free(&text);
}

static bool read_limits(pid_t pid, struct limits *limits)
{
    if (!pid) /* the process is in another pid namespace */
        return false;
    for (size_t i = 0; i < COUNT(hard_limits); i++) {
        struct rlimit limit;
        if (prlimit(pid, hard_limits[i], NULL, &limit))
            return false;
        limits->hard[i] = limit.rlim_max > INT64_MAX ? INT64_MAX : (int64_t)limit.rlim_max;
    }
    read_traits(pid, limits->traits);
    return true;
}

void inherited_limits_note(void)
{
    inherited = read_limits(getpid(), &own);
}

static bool any_above(const int64_t *these, const int64_t *those, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (these[i] > those[i])
            return true;
    return false;
}

struct limits_comparison inherited_limits_compare(pid_t caller)
{
    struct limits theirs;
    if (!inherited)
        return (struct limits_comparison){0};
    if (!read_limits(caller, &theirs))
        return (struct limits_comparison){.caller_is_wider = true};
    bool wider_hard = any_above(theirs.hard, own.hard, COUNT(hard_limits));
    bool narrower_hard = any_above(own.hard, theirs.hard, COUNT(hard_limits));
    bool wider_traits = any_above(theirs.traits, own.traits, TRAITS);
    bool narrower_traits = any_above(own.traits, theirs.traits, TRAITS);
    /* The limit on a file's size decides first, since it keeps results out of the store. */
    bool larger_files = theirs.hard[0] > own.hard[0];
    bool better = !narrower_hard && (wider_hard || (wider_traits && !narrower_traits));
    return (struct limits_comparison){.caller_is_wider = wider_hard || wider_traits,
                                      .caller_is_better = larger_files || better,
                                      .larger_files = larger_files};
}
