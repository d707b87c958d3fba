#include "client/lib/transport/proc_stat.h"

#include "base/files.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The numbers of the fields in proc_pid_stat(5). */
enum {
    PPID = 4,
    FLAGS = 9,
    UTIME = 14,
    STIME = 15,
    CUTIME = 16,
    CSTIME = 17,
    STARTTIME = 22,
    RSS = 24
};

enum {
    PF_FORKNOEXEC = 0x40
};

struct proc_stat proc_stat_read(const char *folder)
{
    char path[PATH_MAX];
    struct buf text = {0};
    struct error ignored;
    int64_t fields[RSS + 1] = {0};
    path_format(path, "%s/stat", folder);
    /* PID (NAME) STATE PPID ..., where NAME may hold anything. */
    char *next = read_file(path, INT_MAX, &text, &ignored) ? strrchr(buf_text(&text), ')') : NULL;
    if (next && strlen(next) > 4) {
        next += 4;
        for (size_t i = PPID; i <= RSS; i++)
            fields[i] = strtoll(next, &next, 10);
    }
    buf_free(&text);
    int64_t tick_ms = 1000 / sysconf(_SC_CLK_TCK);
    return (struct proc_stat){.parent = fields[PPID],
                              .forked = fields[FLAGS] & PF_FORKNOEXEC,
                              .cpu_ms = (fields[UTIME] + fields[STIME]) * tick_ms,
                              .children_ms = (fields[CUTIME] + fields[CSTIME]) * tick_ms,
                              .started_ms = fields[STARTTIME] * tick_ms,
                              .resident = fields[RSS] * getpagesize()};
}
