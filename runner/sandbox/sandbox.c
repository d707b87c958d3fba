#include "runner/sandbox/sandbox.h"

#include "base/files.h"
#include "base/text.h"
#include "runner/process/filter.h"
#include "runner/process/process_tree.h"
#include "runner/sandbox/bubblewrap.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <seccomp.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

static struct buf restrictions; /* a seccomp program; empty outside a sandbox */

static int outer_root = -1;

/* Checks the path and each folder above it, without resolving links. */
static bool check_each_component(const char *path, struct error *error)
{
    char prefix[PATH_MAX];
    for (size_t end = 0; path[end];) {
        end += 1 + strcspn(path + end + 1, "/");
        struct stat status;
        if (!path_format(prefix, "%.*s", (int)end, path))
            return fail_errno(error, "%s", prefix);
        if (lstat(prefix, &status)) {
            if (errno == ENOENT)
                return true;
            return fail_errno(error, "%s", prefix);
        }
        /* In a sticky folder, others cannot replace the next component if root owns it. */
        bool others_can_write =
            !S_ISLNK(status.st_mode) && !(path[end] && status.st_mode & S_ISVTX) &&
            (status.st_mode & S_IWOTH || (status.st_mode & S_IWGRP && status.st_gid));
        if (status.st_uid || others_can_write)
            return fail(error, ERR_DENIED, "not only root can change %s", prefix);
    }
    return true;
}

bool sandbox_only_root_can_change(const char *path, struct error *error)
{
    char real[PATH_MAX];
    if (!check_each_component(path, error))
        return false;
    if (!realpath(path, real))
        return true;
    return check_each_component(real, error);
}

/* Refuses the calls that reach out of the namespaces. A read-only mount does not stop connect(),
 * and AF_VSOCK ignores namespaces. Internet sockets have no route out, and are allowed so that the
 * tracer sees them. */
static bool make_restrictions(struct error *error)
{
    static const char *const refused[] = {
        "add_key",     "keyctl",          "request_key",       "bpf",    "io_uring_setup",
        "userfaultfd", "perf_event_open", "process_vm_writev", "ptrace", "pidfd_getfd"};
    const uint32_t refuse = SCMP_ACT_ERRNO(EPERM);
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    if (!filter)
        return fail_memory(error);
    int result = seccomp_rule_add(filter, refuse, SCMP_SYS(socket), 1,
                                  SCMP_A0(SCMP_CMP_GT, (uint64_t)AF_INET6));
    for (uint64_t family = 0; family < AF_INET6 && !result; family++)
        if (family != AF_INET)
            result =
                seccomp_rule_add(filter, refuse, SCMP_SYS(socket), 1, SCMP_A0(SCMP_CMP_EQ, family));
    if (!result) /* one of a pair of datagram (or raw) sockets can still send to a path */
        result = seccomp_rule_add(filter, refuse, SCMP_SYS(socketpair), 1,
                                  SCMP_A1(SCMP_CMP_MASKED_EQ, 0xe, SOCK_DGRAM));
    for (size_t i = 0; i < COUNT(refused) && !result; i++) {
        int number = seccomp_syscall_resolve_name(refused[i]);
        if (number >= 0)
            result = seccomp_rule_add(filter, refuse, number, 0);
    }
    return filter_export(filter, result, &restrictions, error);
}

static bool enter_namespaces(pid_t member_pid, struct error *error)
{
    /* The user namespace gives the right to enter the others. RestrictNamespaces= wants the type
     * stated. */
    static const struct {
        const char *name;
        int type;
    } kinds[] = {{"user", CLONE_NEWUSER}, {"pid", CLONE_NEWPID}, {"net", CLONE_NEWNET},
                 {"ipc", CLONE_NEWIPC},   {"uts", CLONE_NEWUTS}, {"mnt", CLONE_NEWNS}};
    for (size_t i = 0; i < COUNT(kinds); i++) {
        char path[PATH_MAX];
        path_format(path, "%d/ns/%s", member_pid, kinds[i].name);
        int fd = openat(process_tree_proc_fd(), path, O_RDONLY | O_CLOEXEC);
        bool joined = fd >= 0 && setns(fd, kinds[i].type) == 0;
        close_fd(&fd);
        if (!joined)
            return fail_errno(error, "enter the sandbox's %s namespace", kinds[i].name);
    }
    /* Forbids nested user namespaces, which expose more of the kernel. Where /proc/sys is
     * read-only, the sandbox holds without this limit. */
    int limit =
        openat(process_tree_proc_fd(), "sys/user/max_user_namespaces", O_WRONLY | O_CLOEXEC);
    write_all(limit, "0", 1);
    close_fd(&limit);
    return true;
}

bool sandbox_enter(char *const *trees, size_t count, struct error *error)
{
    if (!geteuid()) /* root's commands would keep their capabilities */
        return fail(error, ERR_DENIED, "root cannot use the sandbox");
    for (size_t i = 0; i < count; i++)
        if (!sandbox_only_root_can_change(trees[i], error))
            return fail_within(error, "sandbox-trees");
    /* The runner keeps its capabilities in the new user namespace, and a command loses them in
     * execve(). Until then, the capabilities stop a process that an earlier command left running
     * from tracing the runner's child. */
    assert(outer_root < 0);
    pid_t member_pid;
    outer_root = open("/", O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (!make_restrictions(error))
        return false;
    if (!bubblewrap_start(trees, count, &restrictions, &member_pid, error))
        return false;
    return enter_namespaces(member_pid, error);
}

struct fingerprint sandbox_stamp(const char *path, const struct file_info *info)
{
    char real[PATH_MAX];
    if (outer_root < 0 || !info->coarse || !realpath(path, real))
        return info->stamp;
    struct file_info outside = file_stat(outer_root, real + 1, AT_SYMLINK_NOFOLLOW);
    bool same = outside.device == info->device && outside.inode == info->inode &&
                outside.size == info->size && outside.ctime_ns == info->ctime_ns;
    return same ? outside.stamp : info->stamp;
}

bool sandbox_restrict(struct error *error)
{
    if (!restrictions.size)
        return true;
    /* Both descriptors lead outside, and execve() could take a path through /proc/self/fd. */
    close(process_tree_proc_fd());
    close_fd(&outer_root);
    if (setpgid(0, 0) || !filter_install(&restrictions))
        return fail_errno(error, "restrict the compiler");
    return true;
}
