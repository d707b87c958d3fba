#include "runner/process/process_tree.h"

#include "base/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void visit_fn(pid_t pid, uint64_t *sum);

static int proc = -1;
static pid_t spared;

int process_tree_proc_fd(void)
{
    return proc;
}

void process_tree_spare(pid_t child)
{
    spared = child;
}

static bool read_proc(const char *path, struct buf *text)
{
    struct error ignored;
    int fd = openat(proc, path, O_RDONLY | O_CLOEXEC);
    bool ok = fd >= 0 && read_all(fd, INT_MAX, text, &ignored);
    close_fd(&fd);
    return ok;
}

static void each_child(pid_t parent, visit_fn *visit, uint64_t *sum)
{
    char path[PATH_MAX];
    path_format(path, "%d/task", parent);
    int folder = openat(proc, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *threads = folder < 0 ? NULL : fdopendir(folder);
    for (struct dirent *thread; threads && (thread = readdir(threads));) {
        struct buf text = {0};
        path_format(path, "%d/task/%s/children", parent, thread->d_name);
        if (*thread->d_name != '.' && read_proc(path, &text)) {
            char *at = text.data;
            for (pid_t child; (child = (pid_t)strtol(at, &at, 10)) > 0;)
                visit(child, sum);
        }
        buf_free(&text);
    }
    if (threads)
        closedir(threads);
    else
        close_fd(&folder);
}

void process_tree_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    proc = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static void add_memory(pid_t pid, uint64_t *sum)
{
    char path[PATH_MAX];
    struct buf text = {0};
    path_format(path, "%d/statm", pid);
    if (read_proc(path, &text)) {
        char *resident;
        strtoull(text.data, &resident, 10);
        *sum += strtoull(resident, NULL, 10) * getpagesize();
    }
    buf_free(&text);
    each_child(pid, add_memory, sum);
}

uint64_t process_tree_memory(void)
{
    uint64_t sum = 0;
    each_child(getpid(), add_memory, &sum);
    return sum;
}

static void kill_child(pid_t pid, uint64_t *count)
{
    *count += pid != spared && kill(pid, SIGKILL) == 0;
}

/* A generation at a time: only our own children's pids are sure not to have been reused. */
void process_tree_kill(void)
{
    while (waitpid(-1, NULL, WNOHANG | __WALL) >= 0) {
        uint64_t killed = 0;
        each_child(getpid(), kill_child, &killed);
        if (!killed) /* the kernel lists no children; whoever started us kills our group */
            return;
        waitpid(-1, NULL, __WALL);
    }
}
