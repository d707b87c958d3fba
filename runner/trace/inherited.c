#include "runner/trace/inherited.h"

#include "base/files.h"
#include "base/text.h"
#include "runner/process/process_tree.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/kcmp.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static bool is_job_server(int fd, const char *makeflags)
{
    const char *option = makeflags ? strstr(makeflags, "--jobserver-") : NULL;
    const char *value = option ? strchr(option, '=') : NULL;
    struct stat status;
    if (!value || fstat(fd, &status) || !S_ISFIFO(status.st_mode))
        return false;
    char *end;
    long read_end = strtol(value + 1, &end, 10);
    return *end == ',' && (fd == read_end || fd == strtol(end + 1, NULL, 10));
}

static void add(struct trace *trace, int fd)
{
    if (trace->inherited.count < COUNT(trace->inherited.fds))
        trace->inherited.fds[trace->inherited.count++] = fd;
    else
        trace_mark_uncached(trace, REASON_TOO_LARGE, "the command inherits over %d descriptors",
                            MOST_INHERITED);
}

void inherited_find(struct trace *trace, const char *makeflags)
{
    if (!trace->stdin_known)
        add(trace, STDIN_FILENO);
    DIR *list = opendir("/proc/self/fd");
    if (!list) {
        trace_mark_uncached(trace, REASON_NO_TRACING, "/proc is not mounted");
        return;
    }
    for (struct dirent *entry = readdir(list); entry; entry = readdir(list)) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0 && !is_job_server(fd, makeflags))
            add(trace, fd);
    }
    closedir(list);
}

/* Whether the descriptor is still the inherited one. The build may have closed that, and opened a
 * file under its number. */
static bool is_runners_own(pid_t pid, int fd)
{
    char path[PATH_MAX];
    struct stat own, theirs;
    path_format(path, "%d/fd/%d", pid, fd);
    if (fstat(fd, &own) || fstatat(process_tree_proc_fd(), path, &theirs, 0))
        return false;
    if (own.st_dev != theirs.st_dev || own.st_ino != theirs.st_ino)
        return false;
    return syscall(SYS_kcmp, getpid(), pid, KCMP_FILE, fd, fd) <= 0; /* -1: it cannot be told */
}

void inherited_observe(struct trace *trace, pid_t pid, int fd)
{
    for (size_t i = 0; i < trace->inherited.count && !trace->uncached; i++) {
        if (trace->inherited.fds[i] != fd || !is_runners_own(pid, fd))
            continue;
        if (fd == STDIN_FILENO)
            trace_mark_uncached(trace, REASON_STANDARD_INPUT, "the build read its standard input");
        else
            trace_mark_uncached(trace, REASON_SPECIAL_FILE,
                                "the build used its caller's descriptor %d", fd);
    }
}
