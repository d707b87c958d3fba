#include "runner/trace/syscalls.h"

#include "base/text.h"
#include "runner/trace/changes.h"
#include "runner/trace/inherited.h"
#include "runner/trace/outside.h"
#include "runner/trace/processes.h"
#include "runner/trace/tracee.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PLAIN_ACL_SIZE = 28 /* a header and three entries, which say no more than a mode */
};

/* A call that names a file. */
struct file_call {
    struct trace *trace;
    const struct syscall_rule *rule;
    pid_t pid;
    const uint64_t *file; /* the arguments that name the file */
    const uint64_t *rest; /* those after them */
    unsigned flags;
};

static unsigned uses_of_open(uint64_t flags)
{
    unsigned link = flags & O_NOFOLLOW ? USE_NOFOLLOW : 0;
    if ((flags & O_TMPFILE) == O_TMPFILE)
        return link | USE_PROBE;
    if (flags & O_PATH)
        return link | USE_PROBE | USE_ENTER;
    if (flags & O_DIRECTORY)
        return link | USE_LIST;
    if (flags & O_TRUNC || (flags & O_CREAT && flags & O_EXCL))
        return USE_CREATE;
    if ((flags & O_ACCMODE) == O_RDONLY)
        return link | USE_READ | (flags & O_CREAT ? USE_APPEND : 0);
    if ((flags & O_ACCMODE) == O_WRONLY)
        return flags & O_APPEND ? USE_APPEND : USE_UPDATE;
    return USE_READ | USE_UPDATE;
}

static unsigned uses_of_access(uint64_t mode)
{
    return USE_PROBE | (mode & R_OK ? USE_MAY_READ : 0) | (mode & W_OK ? USE_MAY_WRITE : 0) |
           (mode & X_OK ? USE_MAY_EXECUTE : 0);
}

/* `file` points at the arguments that name the file. */
static void observe_named(const struct file_call *call, const uint64_t *file, unsigned uses)
{
    struct trace *trace = call->trace;
    enum file_naming names = call->rule->names;
    int fd = names == BY_PATH ? AT_FDCWD : (int)file[0];
    uint64_t address = names == BY_DESCRIPTOR ? 0 : file[names == BY_FOLDER_AND_PATH];
    char name[PATH_MAX];
    *name = '\0';
    if (address && !tracee_string(trace, call->pid, address, name))
        return;
    if (*name != '/' && fd > STDERR_FILENO)
        inherited_observe(trace, call->pid, fd);
    /* Without a name, these add nothing to what the call that opened the descriptor recorded. */
    const unsigned known = USE_PROBE | USE_NOFOLLOW;
    if (*name || uses & USE_EXEC)
        tracee_observe(trace, call->pid, fd, name, uses);
    else if (names != BY_PATH && uses & ~known)
        tracee_observe_descriptor(trace, call->pid, fd, uses & ~known);
}

static void observe_file(const struct file_call *call, unsigned uses)
{
    if (uses & USE_PROBE && call->flags & AT_SYMLINK_NOFOLLOW)
        uses = (uses & ~USE_PROBE) | USE_NOFOLLOW;
    observe_named(call, call->file, uses);
}

static void observe_open_how(const struct file_call *call)
{
    struct open_how how;
    if (!tracee_read(call->trace, call->pid, call->rest[0], &how, sizeof how))
        return;
    if (how.resolve & ~(uint64_t)RESOLVE_NO_MAGICLINKS)
        trace_refuse_call(call->trace, REASON_NO_TRACING, "changes what paths mean");
    call->trace->change = changes_of_open(how.flags);
    observe_file(call, uses_of_open(how.flags));
}

static void observe_rename(const struct file_call *call)
{
    if (call->flags & ~RENAME_NOREPLACE)
        trace_refuse_call(call->trace, REASON_SIDE_EFFECT, "leaves a file under the old name");
    call->trace->change = CHANGE_MOVES_FROM;
    observe_named(call, call->file, USE_READ | USE_REMOVE);
    call->trace->change = CHANGE_MOVES_TO | (call->flags & RENAME_NOREPLACE ? CHANGE_EXCLUSIVE : 0);
    observe_named(call, call->rest, USE_CREATE);
}

/* With -arch=native, NVIDIA's driver makes its links in /dev/char. */
static void observe_symlink(const struct file_call *call)
{
    char name[PATH_MAX];
    if (!tracee_string(call->trace, call->pid, call->rest[0], name))
        return;
    if (!(call->trace->native_gpu && starts_with(name, "/dev/char/")))
        trace_mark_uncached(call->trace, REASON_SIDE_EFFECT, "the build made the symbolic link %s",
                            name);
}

static void observe_chown(const struct file_call *call)
{
    uid_t user = call->rest[0];
    gid_t group = call->rest[1];
    bool own =
        (user == (uid_t)-1 || user == geteuid()) && (group == (gid_t)-1 || group == getegid());
    observe_file(call, own ? USE_UPDATE | USE_MODE : USE_SET_ATTRIBUTE);
}

static void observe_times(const struct file_call *call)
{
    bool now = !call->rest[0];
    if (!now && call->rule->meaning == CALL_UTIMENS) {
        struct timespec times[2];
        if (!tracee_read(call->trace, call->pid, call->rest[0], times, sizeof times))
            return;
        now = times[1].tv_nsec == UTIME_NOW;
    }
    observe_file(call, now ? USE_UPDATE | USE_TOUCH : USE_SET_ATTRIBUTE);
}

/* install and sed set a mode by writing or removing an access control list. */
static void observe_xattr_change(const struct file_call *call)
{
    char name[PATH_MAX];
    if (!tracee_string(call->trace, call->pid, call->rest[0], name))
        return;
    bool plain = call->rule->meaning == CALL_REMOVE_XATTR || call->rest[2] <= PLAIN_ACL_SIZE;
    bool mode = plain && !strcmp(name, "system.posix_acl_access");
    observe_file(call, mode ? USE_UPDATE | USE_MODE : USE_SET_ATTRIBUTE);
}

static void observe_fstatfs(const struct file_call *call)
{
    /* These walk a tree with fts(), which asks only to choose the fastest way. */
    static const char *const walkers[] = {"chgrp", "chmod", "chown", "find", "grep", "rm", NULL};
    if (!tracee_runs(call->pid, walkers))
        observe_file(call, USE_FILESYSTEM);
}

/* The filter stops the commands that are not plainly harmless, and any on an inherited number. */
static void observe_fcntl(const struct file_call *call)
{
    int command = (int)call->rest[0];
    struct flock lock;
    if (command == F_SETLK || command == F_OFD_SETLK) {
        if (!tracee_read(call->trace, call->pid, call->rest[1], &lock, sizeof lock))
            return;
        if (lock.l_type != F_UNLCK)
            observe_file(call, USE_TEST_LOCK);
    } else if (command == F_GETLK || command == F_OFD_GETLK) {
        observe_file(call, USE_TEST_LOCK);
    } else if (command != F_DUPFD && command != F_DUPFD_CLOEXEC && command != F_SETFL &&
               command != F_SETLKW && command != F_OFD_SETLKW) {
        trace_refuse_call(call->trace, REASON_SIDE_EFFECT, "may concern other processes");
    }
}

/* Returns false for a call that names no file. */
static bool observe_file_call(const struct file_call *call)
{
    switch (call->rule->meaning) {
    case CALL_FILE:
    case CALL_STAT:
        observe_file(call, call->rule->uses);
        return true;
    case CALL_OPEN:
        call->trace->change = changes_of_open(call->rest[0]);
        observe_file(call, uses_of_open(call->rest[0]));
        return true;
    case CALL_OPEN_HOW:
        observe_open_how(call);
        return true;
    case CALL_ACCESS:
        observe_file(call, uses_of_access(call->rest[0]));
        return true;
    case CALL_EXEC:
        processes_note_exec(call->trace, call->pid);
        observe_file(call, USE_EXEC);
        return true;
    case CALL_RENAME:
        observe_rename(call);
        return true;
    case CALL_LINK:
        observe_named(call, call->file, USE_READ);
        call->trace->change = CHANGE_LINKS | CHANGE_EXCLUSIVE;
        observe_named(call, call->rest, USE_CREATE);
        return true;
    case CALL_SYMLINK:
        observe_symlink(call);
        return true;
    case CALL_CHOWN:
        observe_chown(call);
        return true;
    case CALL_UTIMES:
    case CALL_UTIMENS:
        observe_times(call);
        return true;
    case CALL_SET_XATTR:
    case CALL_REMOVE_XATTR:
        observe_xattr_change(call);
        return true;
    case CALL_FSTATFS:
        observe_fstatfs(call);
        return true;
    case CALL_LIST: /* a folder that was opened with O_DIRECTORY counts as listed already */
        if (call->trace->has_unlisted_folder)
            observe_file(call, USE_LIST);
        return true;
    case CALL_FLOCK:
        if (call->rest[0] & LOCK_NB)
            observe_file(call, USE_TEST_LOCK);
        return true;
    case CALL_FCNTL:
        observe_fcntl(call);
        return true;
    default:
        return false;
    }
}

void syscalls_observe(struct trace *trace, const struct syscall *call)
{
    enum {
        X32_CALL = 0x40000000
    };
    if (call->arch != seccomp_arch_native() || call->number >= X32_CALL) {
        trace_mark_uncached(trace, REASON_NO_TRACING,
                            "the build ran a program of another architecture");
        return;
    }
    const struct syscall_rule *rule = syscall_rule(call->number);
    if (!rule) {
        trace_mark_uncached(trace, REASON_NO_TRACING,
                            "the build made system call %d, which this release does not know",
                            call->number);
        return;
    }
    trace->call = syscall_name(call->number);
    if (call->number == SYS_mmap && call->args[3] & MAP_ANONYMOUS) /* its descriptor is ignored */
        return;
    for (unsigned index = 0; rule->descriptors >> index; index++) {
        int fd = (int)call->args[index];
        if (rule->descriptors & ARGUMENT(index) && (fd != STDIN_FILENO || rule->reads))
            inherited_observe(trace, call->pid, fd);
    }
    trace->caller = call->pid;
    trace->change = rule->change;
    if (rule->driver && trace->native_gpu)
        return;
    struct file_call file_call = {.trace = trace,
                                  .rule = rule,
                                  .pid = call->pid,
                                  .file = call->args,
                                  .rest = call->args + 1 + (rule->names == BY_FOLDER_AND_PATH),
                                  .flags = rule->flags ? call->args[rule->flags] : 0};
    if (!observe_file_call(&file_call))
        outside_observe(trace, rule, call);
}
