#include "client/lib/transport/activity.h"

#include "base/clock.h"
#include "base/files.h"
#include "client/lib/transport/proc_stat.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    BUSY_SHARE = 20, /* a twentieth of a core is more than polling takes */
    TICK_MS = 10
};

struct survey {
    int64_t began_ms;
    struct cpu_use cpu;
    uint64_t memory; /* of the descendants that started under the lease */
};

static int64_t boot_ms(void)
{
    return clock_ns(CLOCK_BOOTTIME) / 1000000;
}

/* Reads the numbers at the start of a file, and returns how many there were. */
static size_t read_numbers(const char *path, int64_t *numbers, size_t most)
{
    struct buf text = {0};
    struct error ignored;
    size_t count = 0;
    const char *next = read_file(path, INT_MAX, &text, &ignored) ? buf_text(&text) : "";
    for (; count < most; count++) {
        char *end;
        numbers[count] = strtoll(next, &end, 0);
        if (end == next)
            break;
        next = end;
    }
    buf_free(&text);
    return count;
}

/* Resident pages that no file backs, so that loading a library does not count. */
static uint64_t own_memory(void)
{
    int64_t pages[3] = {0}; /* mapped, resident, shared */
    read_numbers("/proc/self/statm", pages, 3);
    return MAX(pages[1] - pages[2], 0) * getpagesize();
}

static void survey_children(struct survey *survey, const char *folder, uint64_t resident);

static void survey_child(struct survey *survey, int64_t pid, uint64_t parent_resident)
{
    char folder[PATH_MAX];
    path_format(folder, "/proc/%d", (int)pid);
    struct proc_stat child = proc_stat_read(folder);
    survey->cpu.all += child.cpu_ms + child.children_ms;
    if (child.started_ms + TICK_MS > survey->began_ms) {
        uint64_t inherited = child.forked ? MIN(child.resident, parent_resident) : 0;
        survey->memory += child.resident - inherited;
        survey->cpu.new_children += child.cpu_ms + child.children_ms;
    }
    survey_children(survey, folder, child.resident);
}

static void survey_children(struct survey *survey, const char *folder, uint64_t resident)
{
    char path[PATH_MAX];
    path_format(path, "%s/task", folder);
    DIR *threads = opendir(path);
    if (!threads)
        return;
    for (struct dirent *thread = readdir(threads); thread; thread = readdir(threads)) {
        if (*thread->d_name == '.')
            continue;
        int64_t pids[256];
        path_format(path, "%s/task/%s/children", folder, thread->d_name);
        size_t count = read_numbers(path, pids, sizeof pids / sizeof *pids);
        for (size_t i = 0; i < count; i++)
            survey_child(survey, pids[i], resident);
    }
    closedir(threads);
}

static struct survey survey_process(const struct activity_meter *meter)
{
    char folder[PATH_MAX];
    path_format(folder, "/proc/self/task/%u", meter->thread);
    struct proc_stat process = proc_stat_read("/proc/self");
    /* The survey itself takes time, which is not the producer's. */
    int64_t surveying_ms = clock_ns(CLOCK_THREAD_CPUTIME_ID) / 1000000;
    struct survey survey = {.began_ms = meter->began_ms,
                            .cpu = {.thread = proc_stat_read(folder).cpu_ms,
                                    .new_children = process.children_ms,
                                    .all = process.cpu_ms + process.children_ms - surveying_ms}};
    survey_children(&survey, "/proc/self", process.resident);
    return survey;
}

/* Of a thread that has used next to no CPU time. */
static Wire__Activity kind_of_wait(uint32_t thread)
{
    char path[PATH_MAX];
    int64_t call[2]; /* its number and first argument; the file says "running" outside a wait */
    path_format(path, "/proc/self/task/%u/syscall", thread);
    if (read_numbers(path, call, 2) < 2)
        return WIRE__ACTIVITY__ACTIVITY_SLEEPING;
    switch (call[0]) {
    case SYS_futex:
    case SYS_epoll_pwait:
#ifdef SYS_epoll_wait
    case SYS_epoll_wait:
#endif
        return WIRE__ACTIVITY__ACTIVITY_LOCKED;
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        return WIRE__ACTIVITY__ACTIVITY_SLEEPING;
    case SYS_pselect6: /* without descriptors, this is how Python 3.10 sleeps */
        return call[1] ? WIRE__ACTIVITY__ACTIVITY_BLOCKED : WIRE__ACTIVITY__ACTIVITY_SLEEPING;
    default:
        return WIRE__ACTIVITY__ACTIVITY_BLOCKED;
    }
}

static Wire__Activity classify(const struct activity_meter *meter, struct cpu_use now,
                               int64_t interval_ms)
{
    int64_t idle_ms = MAX(interval_ms / BUSY_SHARE, TICK_MS);
    if (now.thread - meter->cpu.thread > idle_ms)
        return WIRE__ACTIVITY__ACTIVITY_WORKING;
    Wire__Activity wait = kind_of_wait(meter->thread);
    if (wait == WIRE__ACTIVITY__ACTIVITY_LOCKED)
        return now.all - meter->cpu.all > idle_ms ? WIRE__ACTIVITY__ACTIVITY_JOINING : wait;
    if (now.new_children - meter->cpu.new_children > idle_ms)
        return WIRE__ACTIVITY__ACTIVITY_WORKING;
    return wait;
}

struct activity_meter activity_begin(uint32_t thread)
{
    return (struct activity_meter){
        .thread = thread, .began_ms = boot_ms(), .memory_before = own_memory()};
}

void activity_sample(struct activity_meter *meter, Wire__Heartbeat *heartbeat)
{
    struct survey survey = survey_process(meter);
    int64_t now = boot_ms();
    heartbeat->activity = meter->sampled_ms ? classify(meter, survey.cpu, now - meter->sampled_ms)
                                            : WIRE__ACTIVITY__ACTIVITY_WORKING;
    uint64_t memory = own_memory();
    heartbeat->memory = survey.memory + memory - MIN(memory, meter->memory_before);
    meter->peak_memory = MAX(meter->peak_memory, heartbeat->memory);
    meter->cpu = survey.cpu;
    meter->sampled_ms = now;
}
