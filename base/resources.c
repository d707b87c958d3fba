#include "base/resources.h"

#include "base/arena.h"
#include "base/files.h"

#include <limits.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* The number at this position in a file. 0 for "max", -1 or a missing file. */
static uint64_t read_number(const char *folder, const char *name, int position)
{
    char path[PATH_MAX];
    struct buf text = {0};
    struct error absent;
    long long number = 0;
    if (!path_format(path, "%s/%s", folder, name))
        return 0;
    if (read_file(path, PATH_MAX, &text, &absent)) {
        const char *at = position ? strchr(text.data, ' ') : text.data;
        number = at ? strtoll(at, NULL, 10) : 0;
    }
    buf_free(&text);
    return number > 0 ? number : 0;
}

static void lower(uint64_t *value, uint64_t limit)
{
    if (limit && limit < *value)
        *value = limit;
}

static uint64_t divide_up(uint64_t number, uint64_t by)
{
    return by ? (number + by - 1) / by : 0;
}

static void apply_folder(struct resources *resources, const char *folder)
{
    lower(&resources->jobs,
          divide_up(read_number(folder, "cpu.max", 0), read_number(folder, "cpu.max", 1)));
    lower(&resources->jobs, divide_up(read_number(folder, "cpu.cfs_quota_us", 0),
                                      read_number(folder, "cpu.cfs_period_us", 0)));
    uint64_t tasks = read_number(folder, "pids.max", 0);
    lower(&resources->tasks, tasks);
    if (tasks) /* the daemon's own threads take one build's worth */
        lower(&resources->jobs, tasks < 2 * TASKS_PER_BUILD ? 1 : tasks / TASKS_PER_BUILD - 1);
    lower(&resources->memory, read_number(folder, "memory.max", 0));
    lower(&resources->memory, read_number(folder, "memory.high", 0));
    lower(&resources->memory, read_number(folder, "memory.limit_in_bytes", 0));
}

void resources_limit(struct resources *resources, const char *membership, const char *root)
{
    struct arena arena = {0};
    struct strings lines = strings_split(&arena, membership, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        /* ID:CONTROLLERS:PATH. In a container, the path's start may be missing from the mount. */
        char *controllers = strchr(lines.items[i], ':');
        if (!controllers)
            continue;
        controllers++;
        char *path = strchr(controllers, ':');
        if (!path)
            continue;
        *path++ = '\0';
        for (char *end = path + strlen(path); end; end = strrchr(path, '/')) {
            *end = '\0';
            apply_folder(resources, arena_printf(&arena, "%s/%s%s", root, controllers, path));
        }
    }
    arena_free(&arena);
}

struct resources resources_find(void)
{
    cpu_set_t cores;
    struct resources resources = {.jobs = sysconf(_SC_NPROCESSORS_ONLN),
                                  .memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize(),
                                  .tasks = UINT64_MAX};
    struct rlimit processes;
    if (getrlimit(RLIMIT_NPROC, &processes) == 0)
        lower(&resources.tasks, processes.rlim_cur);
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        resources.jobs = CPU_COUNT(&cores);
    struct buf membership = {0};
    struct error absent;
    read_file("/proc/self/cgroup", INT_MAX, &membership, &absent);
    resources_limit(&resources, buf_text(&membership), "/sys/fs/cgroup");
    buf_free(&membership);
    return resources;
}
