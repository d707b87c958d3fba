#include "runner/trace/tracee.h"

#include "base/files.h"
#include "base/text.h"
#include "runner/process/process_tree.h"
#include "runner/trace/accounts.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

enum {
    SMALLEST_PAGE = 4096,
    USUAL_PATH = 256
};

static bool report_read_failure(struct trace *trace)
{
    if (errno != ESRCH && errno != EFAULT && errno != ENOENT)
        trace_mark_uncached(trace, REASON_NO_TRACING, "the compiler's memory cannot be read: %s",
                            strerror(errno));
    return false;
}

/* For a kernel or a container without process_vm_readv(). PTRACE_PEEKDATA works only under ptrace.
 */
static bool peek(pid_t pid, uint64_t address, char *out, size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        size_t skip = (address + done) % sizeof(long);
        errno = 0;
        long word = ptrace(PTRACE_PEEKDATA, pid, address + done - skip, 0L);
        if (errno)
            return false;
        part = sizeof word - skip < size - done ? sizeof word - skip : size - done;
        memcpy(out + done, (char *)&word + skip, part);
    }
    return true;
}

bool tracee_is_readable(pid_t child)
{
    static char shared; /* has the same address in a child that has not called execve() */
    char copy;
    struct iovec local = {.iov_base = &copy, .iov_len = 1};
    struct iovec remote = {.iov_base = &shared, .iov_len = 1};
    return process_vm_readv(child, &local, 1, &remote, 1, 0) == 1 ||
           (errno != ENOSYS && errno != EPERM);
}

bool tracee_read(struct trace *trace, pid_t pid, uint64_t address, void *out, size_t size)
{
    struct iovec local = {.iov_base = out, .iov_len = size};
    struct iovec remote = {.iov_base = (void *)(uintptr_t)address, .iov_len = size};
    ssize_t got = process_vm_readv(pid, &local, 1, &remote, 1, 0);
    if (got >= 0)
        return (size_t)got == size;
    int cause = errno;
    if ((cause == ENOSYS || cause == EPERM) && peek(pid, address, out, size))
        return true;
    errno = cause;
    return report_read_failure(trace);
}

bool tracee_string(struct trace *trace, pid_t pid, uint64_t address, char *path)
{
    for (size_t done = 0; address && done < PATH_MAX;) {
        /* No read crosses a page boundary, because the next page may be unmapped. */
        size_t size = SMALLEST_PAGE - (address + done) % SMALLEST_PAGE;
        size_t wanted = done ? PATH_MAX - done : USUAL_PATH;
        if (size > wanted)
            size = wanted;
        if (!tracee_read(trace, pid, address + done, path + done, size))
            return false;
        if (memchr(path + done, 0, size))
            return true;
        done += size;
    }
    return false;
}

void tracee_observe(struct trace *trace, pid_t pid, int folder, const char *name, unsigned uses)
{
    char base[PATH_MAX], path[PATH_MAX];
    base[0] = '\0';
    if (*name != '/') {
        if (folder == AT_FDCWD)
            path_format(path, "%d/cwd", pid);
        else
            path_format(path, "%d/fd/%d", pid, folder);
        ssize_t size = readlinkat(process_tree_proc_fd(), path, base, sizeof base - 1);
        if (size < 0 || *base != '/') { /* not a folder's descriptor: the call will fail */
            if (size < 0 && (errno == ENOENT || errno == EBADF) &&
                faccessat(process_tree_proc_fd(), "self", F_OK, 0))
                trace_mark_uncached(trace, REASON_NO_TRACING, "/proc is not mounted");
            else if (size < 0)
                report_read_failure(trace);
            return;
        }
        base[size] = '\0';
        if (strcmp(base, trace->cwd))
            trace_observe_folder_links(trace);
    }
    size_t base_size = strlen(base), name_size = strlen(name);
    if (base_size + name_size + 1 >= PATH_MAX) {
        trace_mark_uncached(trace, REASON_TOO_LARGE, "the build used a path of over %d bytes",
                            PATH_MAX);
        return;
    }
    memcpy(mempcpy(mempcpy(path, base, base_size), "/", 1), name, name_size + 1);
    if (uses & USE_NOFOLLOW && (ends_with(name, "/") || ends_with(name, "/.")))
        uses |= USE_PROBE; /* the kernel follows a link before a final slash */
    path_tidy(path);
    if (!(uses & USES_CHANGING) && accounts_is_look_up(pid, path))
        return;
    trace_observe(trace, path, !strcmp(base, trace->cwd), uses);
}

static bool is_same_file(const struct file_info *a, const struct file_info *b)
{
    return a->inode == b->inode && a->device == b->device;
}

/* Whether `traced` is a name of `file`, whose real path is `real`. */
static bool names_file(const struct traced_path *traced, const struct file_info *file,
                       const char *real)
{
    if (!is_same_file(&traced->target, file) && strcmp(path_name(traced->path), path_name(real)))
        return false;
    struct file_info now = file_stat(AT_FDCWD, traced->path, 0);
    return is_same_file(&now, file);
}

void tracee_observe_descriptor(struct trace *trace, pid_t pid, int fd, unsigned uses)
{
    if (fd == AT_FDCWD) {
        tracee_observe(trace, pid, fd, ".", uses);
        return;
    }
    if (trace->uncached)
        return;
    char link[PATH_MAX], real[PATH_MAX];
    path_format(link, "%d/fd/%d", pid, fd);
    ssize_t size = readlinkat(process_tree_proc_fd(), link, real, sizeof real - 1);
    struct stat status;
    if (size < 0 || fstatat(process_tree_proc_fd(), link, &status, 0)) {
        report_read_failure(trace);
        return;
    }
    real[size] = '\0';
    if (*real != '/' || !status.st_nlink) {
        if (*real == '/' && uses & USE_SET_ATTRIBUTE) /* linkat() may name an O_TMPFILE later */
            trace->marked_temporary = true;
        return;
    }
    struct file_info file = file_stat(process_tree_proc_fd(), link, 0);
    const unsigned opening = USE_READ | USE_LIST | USE_ENTER | USES_CHANGING;
    bool named = false;
    EACH_TRACED_PATH (trace, traced) {
        if (!(traced->uses & opening) || !names_file(traced, &file, real))
            continue;
        trace_observe(trace, traced->path, traced->relative, uses);
        named = true;
    }
    if (!named)
        trace_observe(trace, real, false, uses);
}

bool tracee_runs(pid_t pid, const char *const *programs)
{
    char link[PATH_MAX], program[PATH_MAX];
    path_format(link, "%d/exe", pid);
    ssize_t size = readlinkat(process_tree_proc_fd(), link, program, sizeof program - 1);
    if (size < 0)
        return false;
    program[size] = '\0';
    return matches_any(path_name(program), programs);
}
