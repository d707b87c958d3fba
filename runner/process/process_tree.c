#include "runner/process/process_tree.h"

#include "base/files.h"

#include <assert.h>
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

typedef void visit_fn(pid_t pid, uint64_t *sum);

static int proc_fd = -1;
static pid_t spared_child;

int process_tree_proc_fd(void)
{
    return proc_fd;
}

void process_tree_spare(pid_t child)
{
    assert(child > 0 && !spared_child);
    spared_child = child;
}

static bool read_proc(const char *path, struct buf *text)
{
    struct error ignored;
    int fd = openat(proc_fd, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool ok = read_all(fd, INT_MAX, text, &ignored);
    close_fd(&fd);
    return ok;
}

/* Reads the line of /proc/PID/status that `title` starts, as in "\nPPid:\t". Returns the value's
 * first character, or 0 if the process has ended. */
static char read_status(pid_t pid, const char *title, uint64_t *number)
{
    char path[PATH_MAX];
    struct buf text = {0};
    path_format(path, "%d/status", pid);
    const char *line = read_proc(path, &text) ? strstr(buf_text(&text), title) : NULL;
    const char *value = line ? line + strlen(title) : "";
    char first = *value;
    *number = strtoull(value, NULL, 10);
    buf_free(&text);
    return first;
}

bool process_tree_read_arguments(pid_t pid, struct buf *words)
{
    char path[PATH_MAX];
    path_format(path, "%d/cmdline", pid);
    return read_proc(path, words);
}

pid_t process_tree_process_of(pid_t thread)
{
    uint64_t pid;
    return read_status(thread, "\nTgid:\t", &pid) ? (pid_t)pid : thread;
}

pid_t process_tree_tracer_of(pid_t thread)
{
    uint64_t tracer;
    read_status(thread, "\nTracerPid:\t", &tracer);
    return (pid_t)tracer;
}

bool process_tree_handles(pid_t thread, int signal)
{
    static const char title[] = "\nSigCgt:\t";
    char path[PATH_MAX];
    struct buf text = {0};
    path_format(path, "%d/status", thread);
    const char *line = read_proc(path, &text) ? strstr(buf_text(&text), title) : NULL;
    uint64_t handled = line ? strtoull(line + strlen(title), NULL, 16) : 0;
    buf_free(&text);
    return handled >> (signal - 1) & 1;
}

bool process_tree_is_running(pid_t pid)
{
    uint64_t ignored;
    char state = read_status(pid, "\nState:\t", &ignored);
    return state && state != 'Z' && state != 'X';
}

bool process_tree_contains(pid_t pid)
{
    for (uint64_t parent; read_status(pid, "\nPPid:\t", &parent); pid = (pid_t)parent)
        if ((pid_t)parent == getpid())
            return true;
    return false;
}

bool process_tree_is_apart(pid_t pid)
{
    char path[PATH_MAX];
    struct stat own, theirs;
    path_format(path, "%d/ns/pid", pid);
    if (fstatat(proc_fd, "self/ns/pid", &own, 0) || fstatat(proc_fd, path, &theirs, 0))
        return false;
    return own.st_ino != theirs.st_ino;
}

/* `pids` is the text of a /proc/PID/task/TID/children. */
static void each_listed_pid(char *pids, visit_fn *visit, uint64_t *sum)
{
    for (;;) {
        pid_t pid = (pid_t)strtol(pids, &pids, 10);
        if (pid <= 0)
            return;
        visit(pid, sum);
    }
}

void process_tree_each_thread(pid_t pid, void (*visit)(pid_t thread, void *data), void *data)
{
    char path[PATH_MAX];
    path_format(path, "%d/task", pid);
    int folder = openat(proc_fd, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return;
    DIR *threads = fdopendir(folder);
    if (!threads) {
        close_fd(&folder);
        return;
    }
    for (struct dirent *thread = readdir(threads); thread; thread = readdir(threads))
        if (*thread->d_name != '.')
            visit((pid_t)strtol(thread->d_name, NULL, 10), data);
    closedir(threads);
}

struct child_visit {
    pid_t parent;
    visit_fn *visit;
    uint64_t *sum;
};

static void each_child_of_thread(pid_t thread, void *data)
{
    const struct child_visit *children = data;
    char path[PATH_MAX];
    struct buf text = {0};
    path_format(path, "%d/task/%d/children", children->parent, thread);
    if (read_proc(path, &text))
        each_listed_pid(text.data, children->visit, children->sum);
    buf_free(&text);
}

static void each_child(pid_t parent, visit_fn *visit, uint64_t *sum)
{
    struct child_visit children = {.parent = parent, .visit = visit};
    children.sum = sum;
    process_tree_each_thread(parent, each_child_of_thread, &children);
}

static void count_running(pid_t pid, uint64_t *count)
{
    if (pid != spared_child && process_tree_is_running(pid))
        ++*count;
}

bool process_tree_has_running_child(void)
{
    uint64_t count = 0;
    each_child(getpid(), count_running, &count);
    return count;
}

void process_tree_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0);
    proc_fd = open("/proc", O_PATH | O_DIRECTORY | O_CLOEXEC);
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
    if (pid == spared_child)
        return;
    if (kill(pid, SIGKILL) == 0)
        ++*count;
}

/* A generation at a time: only the pids of the runner's own children are sure not to have been
 * reused. */
void process_tree_kill(void)
{
    while (waitpid(-1, NULL, WNOHANG | __WALL) >= 0) {
        uint64_t killed = 0;
        each_child(getpid(), kill_child, &killed);
        if (!killed) /* the kernel lists no children; the runner's parent kills the process group */
            return;
        waitpid(-1, NULL, __WALL);
    }
}
