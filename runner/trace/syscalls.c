#include "runner/trace/syscalls.h"

#include "base/text.h"
#include "runner/trace/tracee.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum syscall_meaning {
    PLAIN,    /* the rule's `uses` */
    OPEN,     /* flags follow the path */
    OPEN_HOW, /* a struct that starts with the flags follows the path */
    MOVE,     /* two paths: `uses` for the first, and the second is created */
    SYMLINK,
    CONNECT,
    SOCKET,
    UNTRACEABLE /* afterwards the build can reach files without a traced call */
};

struct syscall_rule {
    const char *name;
    enum syscall_meaning meaning;
    bool at; /* each path follows a folder's descriptor */
    unsigned uses;
    int flags; /* the argument with AT_ flags, or 0 */
};

/* aarch64 has only the calls that take a folder. */
static const struct syscall_rule rules[] = {
    {.name = "open", .meaning = OPEN},
    {.name = "openat", .meaning = OPEN, .at = true},
    {.name = "openat2", .meaning = OPEN_HOW, .at = true},
    {.name = "creat", .meaning = PLAIN, .uses = USE_CREATE},
    {.name = "stat", .meaning = PLAIN, .uses = USE_PROBE},
    {.name = "lstat", .meaning = PLAIN, .uses = USE_NOFOLLOW},
    {.name = "newfstatat", .meaning = PLAIN, .at = true, .uses = USE_PROBE, .flags = 3},
    {.name = "statx", .meaning = PLAIN, .at = true, .uses = USE_PROBE, .flags = 2},
    {.name = "access", .meaning = PLAIN, .uses = USE_PROBE},
    {.name = "faccessat", .meaning = PLAIN, .at = true, .uses = USE_PROBE},
    {.name = "faccessat2", .meaning = PLAIN, .at = true, .uses = USE_PROBE, .flags = 3},
    {.name = "readlink", .meaning = PLAIN, .uses = USE_NOFOLLOW},
    {.name = "readlinkat", .meaning = PLAIN, .at = true, .uses = USE_NOFOLLOW},
    {.name = "chdir", .meaning = PLAIN, .uses = USE_PROBE},
    {.name = "execve", .meaning = PLAIN, .uses = USE_EXEC},
    {.name = "execveat", .meaning = PLAIN, .at = true, .uses = USE_EXEC},
    {.name = "mkdir", .meaning = PLAIN, .uses = USE_APPEND},
    {.name = "mkdirat", .meaning = PLAIN, .at = true, .uses = USE_APPEND},
    {.name = "mknod", .meaning = PLAIN, .uses = USE_CREATE},
    {.name = "mknodat", .meaning = PLAIN, .at = true, .uses = USE_CREATE},
    {.name = "truncate", .meaning = PLAIN, .uses = USE_UPDATE},
    {.name = "chmod", .meaning = PLAIN, .uses = USE_UPDATE},
    {.name = "fchmodat", .meaning = PLAIN, .at = true, .uses = USE_UPDATE},
    {.name = "utimensat", .meaning = PLAIN, .at = true, .uses = USE_UPDATE},
    {.name = "unlink", .meaning = PLAIN, .uses = USE_REMOVE},
    {.name = "unlinkat", .meaning = PLAIN, .at = true, .uses = USE_REMOVE},
    {.name = "rmdir", .meaning = PLAIN, .uses = USE_REMOVE},
    {.name = "rename", .meaning = MOVE, .uses = USE_READ | USE_REMOVE},
    {.name = "renameat", .meaning = MOVE, .at = true, .uses = USE_READ | USE_REMOVE},
    {.name = "renameat2", .meaning = MOVE, .at = true, .uses = USE_READ | USE_REMOVE},
    {.name = "link", .meaning = MOVE, .uses = USE_READ},
    {.name = "linkat", .meaning = MOVE, .at = true, .uses = USE_READ},
    {.name = "symlink", .meaning = SYMLINK},
    {.name = "symlinkat", .meaning = SYMLINK, .at = true},
    {.name = "connect", .meaning = CONNECT},
    {.name = "socket", .meaning = SOCKET},
    {.name = "io_uring_setup", .meaning = UNTRACEABLE},
    {.name = "open_by_handle_at", .meaning = UNTRACEABLE},
    {.name = "chroot", .meaning = UNTRACEABLE},
    {.name = "pivot_root", .meaning = UNTRACEABLE},
    {.name = "mount", .meaning = UNTRACEABLE},
    {.name = "setns", .meaning = UNTRACEABLE},
};

static const struct syscall_rule *rules_by_number[512];

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define SKIP(test, value, if_so, if_not) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, if_so, if_not)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define EMIT(program, ...)                                \
    buf_add(program, (struct sock_filter[]){__VA_ARGS__}, \
            sizeof((struct sock_filter[]){__VA_ARGS__}))

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "LOAD takes an argument's low half");

static void add_rule(struct buf *program, uint32_t action, uint32_t number,
                     const struct syscall_rule *call)
{
    if (!call->flags) {
        EMIT(program, SKIP(BPF_JEQ, number, 0, 1), RETURN(action));
        return;
    }
    /* glibc's fstat() is one of these with AT_EMPTY_PATH: a third of all calls, and no path. */
    EMIT(program, SKIP(BPF_JEQ, number, 0, 6), LOAD(args[call->flags]),
         SKIP(BPF_JSET, AT_EMPTY_PATH, 0, 2), LOAD(args[0]),
         SKIP(BPF_JEQ, (uint32_t)AT_FDCWD, 0, 1), RETURN(action), RETURN(SECCOMP_RET_ALLOW));
}

/* Not made by libseccomp: short of memory, libseccomp 2.5 leaves calls out and reports success,
 * which would make for stale entries. */
bool syscalls_filter(uint32_t action, struct buf *program, struct error *error)
{
    enum {
        X32_CALL = 0x40000000
    };
    EMIT(program, LOAD(arch), SKIP(BPF_JEQ, seccomp_arch_native(), 0, 2), LOAD(nr),
         SKIP(BPF_JGE, X32_CALL, 0, 1), RETURN(action));
    for (size_t i = 0; i < COUNT(rules); i++) {
        int number = seccomp_syscall_resolve_name(rules[i].name);
        if (number >= 0 && (size_t)number < COUNT(rules_by_number)) {
            rules_by_number[number] = &rules[i];
            add_rule(program, action, number, &rules[i]);
        }
    }
    EMIT(program, RETURN(SECCOMP_RET_ALLOW));
    if (program->failed)
        return fail_memory(error);
    return true;
}

bool syscalls_is_traced(int number)
{
    return (size_t)number < COUNT(rules_by_number) && rules_by_number[number];
}

static unsigned uses_of_open(uint64_t flags)
{
    unsigned link = flags & O_NOFOLLOW ? USE_NOFOLLOW : 0;
    if (flags & O_PATH || (flags & O_TMPFILE) == O_TMPFILE)
        return link | USE_PROBE;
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

/* Observes the path whose arguments start at `first`. */
static void observe_path(struct trace *trace, const struct syscall *call, bool at, int first,
                         unsigned uses)
{
    char name[PATH_MAX];
    if (!tracee_string(trace, call->pid, call->args[first + at], name))
        return;
    if (*name || uses & USE_EXEC)
        tracee_observe(trace, call->pid, at ? (int)call->args[first] : AT_FDCWD, name, uses);
}

/* With -arch=native, NVIDIA's driver makes its links in /dev/char. */
static void observe_symlink(struct trace *trace, const struct syscall *call, bool at)
{
    char name[PATH_MAX];
    if (!tracee_string(trace, call->pid, call->args[1 + at], name))
        return;
    if (!(trace->native_gpu && starts_with(name, "/dev/char/")))
        trace_mark_uncached(trace, REASON_SIDE_EFFECT, "the build made the symbolic link %s", name);
}

static void observe_connect(struct trace *trace, const struct syscall *call)
{
    struct {
        struct sockaddr_un address;
        char end;
    } to = {0};
    size_t size = call->args[2] < sizeof to.address ? call->args[2] : sizeof to.address;
    if (!tracee_read(trace, call->pid, call->args[1], &to.address, size))
        return;
    const char *path = to.address.sun_family == AF_UNIX ? to.address.sun_path : "";
    if (ends_with(path, "/nscd/socket")) /* glibc asks nscd for the user's name */
        return;
    if (*path == '/' && file_stat(AT_FDCWD, path, 0).type == FILE_TYPE_ABSENT)
        tracee_observe(trace, call->pid, AT_FDCWD, path, USE_PROBE);
    else
        trace_mark_uncached(trace, REASON_CONNECTION, "the build connected to %s",
                            *path ? path : "a server");
}

void syscalls_observe(struct trace *trace, const struct syscall *call)
{
    bool native =
        call->arch == seccomp_arch_native() && (size_t)call->number < COUNT(rules_by_number);
    const struct syscall_rule *rule = native ? rules_by_number[call->number] : NULL;
    if (!rule) {
        trace_mark_uncached(trace, REASON_NO_TRACING,
                            "the build ran a program of another architecture");
        return;
    }
    uint64_t flags = call->args[rule->at + 1];
    switch (rule->meaning) {
    case PLAIN: {
        bool nofollow = rule->flags && call->args[rule->flags] & AT_SYMLINK_NOFOLLOW;
        observe_path(trace, call, rule->at, 0, nofollow ? USE_NOFOLLOW : rule->uses);
        break;
    }
    case OPEN_HOW:
        if (tracee_read(trace, call->pid, flags, &flags, sizeof flags))
            observe_path(trace, call, rule->at, 0, uses_of_open(flags));
        break;
    case OPEN:
        observe_path(trace, call, rule->at, 0, uses_of_open(flags));
        break;
    case MOVE:
        observe_path(trace, call, rule->at, 0, rule->uses);
        observe_path(trace, call, rule->at, 1 + rule->at, USE_CREATE);
        break;
    case SYMLINK:
        observe_symlink(trace, call, rule->at);
        break;
    case CONNECT:
        observe_connect(trace, call);
        break;
    case SOCKET:
        if ((int)call->args[0] == AF_INET || (int)call->args[0] == AF_INET6)
            trace_mark_uncached(trace, REASON_CONNECTION, "the build opened a network socket");
        break;
    case UNTRACEABLE:
        trace_mark_uncached(trace, REASON_NO_TRACING, "the build called %s()", rule->name);
        break;
    }
}
