#include "runner/trace/syscall_table.h"

#include "base/text.h"
#include "runner/trace/changes.h"

#include <assert.h>
#include <linux/ioprio.h>
#include <seccomp.h>
#include <stdio.h>
#include <sys/resource.h>

enum {
    NAME_SIZE = 32
};

#define ROW(names_, meaning_, why_, ...)                                     \
    {                                                                        \
        .calls = (names_), .meaning = (meaning_), .why = (why_), __VA_ARGS__ \
    }
#define HARMLESS(names_, why_, ...) ROW(names_, CALL_HARMLESS, why_, __VA_ARGS__)
#define REFUSED(names_, reason_, why_, ...) \
    ROW(names_, CALL_REFUSED, why_, .reason = (reason_), .waits = true, __VA_ARGS__)
#define AT .names = BY_FOLDER_AND_PATH
#define FD .names = BY_DESCRIPTOR, .descriptors = ARGUMENT(0)

static const struct syscall_rule rules[] = {
    /* ---- Recorded: files. aarch64 has only the calls that take a folder. ---- */
    ROW("open", CALL_OPEN, "opens a file"),
    ROW("openat", CALL_OPEN, "opens a file", AT),
    ROW("openat2", CALL_OPEN_HOW, "opens a file; RESOLVE_ flags are refused", AT),
    ROW("creat", CALL_FILE, "makes a file", .uses = USE_CREATE,
        .change = CHANGE_OPENS | CHANGE_MAY_CREATE | CHANGE_TRUNCATES),
    ROW("stat", CALL_FILE, "probes a path", .uses = USE_PROBE),
    ROW("lstat readlink", CALL_FILE, "probes a link", .uses = USE_NOFOLLOW),
    ROW("readlinkat", CALL_FILE, "probes a link", AT, .uses = USE_NOFOLLOW),
    ROW("newfstatat", CALL_STAT, "probes a path", AT, .uses = USE_PROBE, .flags = 3),
    ROW("statx", CALL_STAT, "probes a path", AT, .uses = USE_PROBE, .flags = 2),
    ROW("access", CALL_ACCESS, "tests a permission"),
    ROW("faccessat", CALL_ACCESS, "tests a permission", AT),
    ROW("faccessat2", CALL_ACCESS, "tests a permission", AT, .flags = 3),
    ROW("chdir", CALL_FILE, "enters a folder", .uses = USE_PROBE | USE_ENTER),
    ROW("getdents getdents64", CALL_LIST, "lists a folder", FD),
    ROW("execve", CALL_EXEC, "runs a program"),
    ROW("execveat", CALL_EXEC, "runs a program", AT),
    ROW("mkdir", CALL_FILE, "makes a folder", .uses = USE_APPEND,
        .change = CHANGE_MAKES_FOLDER | CHANGE_EXCLUSIVE),
    ROW("mkdirat", CALL_FILE, "makes a folder", AT, .uses = USE_APPEND,
        .change = CHANGE_MAKES_FOLDER | CHANGE_EXCLUSIVE),
    ROW("mknod", CALL_FILE, "makes a file", .uses = USE_CREATE),
    ROW("mknodat", CALL_FILE, "makes a file", AT, .uses = USE_CREATE),
    ROW("truncate", CALL_FILE, "changes a file", .uses = USE_UPDATE, .change = CHANGE_RESIZES),
    ROW("ftruncate", CALL_FILE, "changes a file", FD, .uses = USE_UPDATE, .change = CHANGE_RESIZES),
    ROW("chmod", CALL_FILE, "sets a mode", .uses = USE_UPDATE | USE_MODE),
    ROW("fchmod", CALL_FILE, "sets a mode", FD, .uses = USE_UPDATE | USE_MODE),
    ROW("fchmodat", CALL_FILE, "sets a mode", AT, .uses = USE_UPDATE | USE_MODE),
    ROW("fchmodat2", CALL_FILE, "sets a mode", AT, .uses = USE_UPDATE | USE_MODE, .flags = 3),
    ROW("unlink rmdir", CALL_FILE, "removes a path", .uses = USE_REMOVE, .change = CHANGE_REMOVES),
    ROW("unlinkat", CALL_FILE, "removes a path", AT, .uses = USE_REMOVE, .change = CHANGE_REMOVES),
    ROW("rename", CALL_RENAME, "moves a file"),
    ROW("renameat", CALL_RENAME, "moves a file", AT),
    ROW("renameat2", CALL_RENAME, "moves a file; an exchange is refused", AT, .flags = 4),
    ROW("link", CALL_LINK, "gives a file another name"),
    ROW("linkat", CALL_LINK, "gives a file another name", AT, .flags = 4),

    /* ---- Recorded or refused, by their arguments: files. ---- */
    ROW("symlink", CALL_SYMLINK, "a hit makes no links"),
    ROW("symlinkat", CALL_SYMLINK, "a hit makes no links", AT),
    ROW("chown lchown", CALL_CHOWN, "a hit gives files to the caller"),
    ROW("fchown", CALL_CHOWN, "a hit gives files to the caller", FD),
    ROW("fchownat", CALL_CHOWN, "a hit gives files to the caller", AT, .flags = 4),
    ROW("utime utimes", CALL_UTIMES, "a hit gives files the present time"),
    ROW("futimesat", CALL_UTIMES, "a hit gives files the present time", AT),
    ROW("utimensat", CALL_UTIMENS, "a hit gives files the present time", AT, .flags = 3),
    ROW("setxattr lsetxattr", CALL_SET_XATTR, "a hit sets a mode, but no attribute"),
    ROW("fsetxattr", CALL_SET_XATTR, "a hit sets a mode, but no attribute", FD),
    ROW("removexattr lremovexattr", CALL_REMOVE_XATTR, "a hit sets a mode, but no attribute"),
    ROW("fremovexattr", CALL_REMOVE_XATTR, "a hit sets a mode, but no attribute", FD),
    ROW("setxattrat removexattrat", CALL_FILE, "a hit sets no attribute", AT, .flags = 2,
        .uses = USE_SET_ATTRIBUTE),
    ROW("file_setattr", CALL_FILE, "a hit sets no attribute", AT, .flags = 4,
        .uses = USE_SET_ATTRIBUTE),
    ROW("getxattr listxattr", CALL_FILE, "no row holds an input's attributes",
        .uses = USE_PROBE | USE_GET_ATTRIBUTE),
    ROW("lgetxattr llistxattr", CALL_FILE, "no row holds an input's attributes",
        .uses = USE_NOFOLLOW | USE_GET_ATTRIBUTE),
    ROW("fgetxattr flistxattr", CALL_FILE, "no row holds an input's attributes", FD,
        .uses = USE_GET_ATTRIBUTE),
    ROW("getxattrat listxattrat", CALL_FILE, "no row holds an input's attributes", AT, .flags = 2,
        .uses = USE_PROBE | USE_GET_ATTRIBUTE),
    ROW("file_getattr", CALL_FILE, "no row holds an input's attributes", AT, .flags = 4,
        .uses = USE_PROBE | USE_GET_ATTRIBUTE),
    ROW("statfs", CALL_FILE, "no row holds a filesystem's type and room",
        .uses = USE_PROBE | USE_FILESYSTEM, .driver = true),
    ROW("fstatfs", CALL_FSTATFS, "no row holds a filesystem's type and room", FD, .driver = true),
    ROW("flock", CALL_FLOCK, "waiting for a lock is harmless; testing one is refused", FD,
        .driver = true, .waits = true),
    ROW("fcntl", CALL_FCNTL, "flags and waiting for a lock are harmless; the rest is refused", FD,
        .driver = true, .waits = true),

    /* ---- Recorded or refused, by their arguments: the rest. ---- */
    ROW("ioctl", CALL_IOCTL, "asking a terminal and copying open files are harmless; no more is",
        .driver = true, .waits = true),
    ROW("socket", CALL_SOCKET, "only a local stream is harmless, as it must connect to be of use"),
    ROW("socketpair", CALL_SOCKET, "a stream is harmless; datagrams can go to any server"),
    ROW("connect", CALL_CONNECT, "a missing socket is recorded; a server but nscd is refused",
        .waits = true),
    ROW("kill", CALL_KILL, "harmless within the build"),
    ROW("tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo pidfd_open prlimit64 sched_setparam "
        "sched_setscheduler sched_setattr sched_setaffinity migrate_pages move_pages",
        CALL_PROCESS, "harmless within the build"),
    ROW("setpriority", CALL_PRIORITY, "harmless within the build", .of_process = PRIO_PROCESS),
    ROW("ioprio_set", CALL_PRIORITY, "harmless within the build", .of_process = IOPRIO_WHO_PROCESS),
    ROW("setuid setfsuid", CALL_SET_USER, "another user is refused", .ids = 1),
    ROW("setreuid", CALL_SET_USER, "another user is refused", .ids = 2),
    ROW("setresuid", CALL_SET_USER, "another user is refused", .ids = 3),
    ROW("setgid setfsgid", CALL_SET_GROUP, "another group is refused", .ids = 1),
    ROW("setregid", CALL_SET_GROUP, "another group is refused", .ids = 2),
    ROW("setresgid", CALL_SET_GROUP, "another group is refused", .ids = 3),
    ROW("clone unshare", CALL_CLONE, "a new namespace, or an untraced child, is refused"),
    ROW("clone3", CALL_CLONE3, "a new namespace, or an untraced child, is refused"),
    ROW("prctl", CALL_PRCTL,
        "concerns the caller alone; a filter, which can hide calls, is refused"),
    ROW("seccomp", CALL_SECCOMP, "a filter, which can hide calls, is refused"),
    ROW("ptrace", CALL_PTRACE, "refused, as a tracer can rewrite calls"),
    ROW("rt_sigaction", CALL_SIGACTION, "a handler without SA_RESTART needs signal_guard.c"),
    ROW("exit_group", CALL_EXIT, "tells a process that exits from one that is killed"),
    ROW("uname", CALL_UNAME, "recorded where the host's name or kernel can reach the result"),
    ROW("getuid geteuid getgid getegid getresuid getresgid getgroups", CALL_USER_ID,
        "recorded where the user's ids can reach the result"),

    /* ---- Harmless. Each use of a descriptor follows from the call that opened it, unless the
     * build inherited the descriptor. ---- */
    HARMLESS("read pread64 readv preadv preadv2 recvfrom recvmsg recvmmsg",
             "reads what a traced call opened", .descriptors = ARGUMENT(0), .reads = true,
             .waits = true),
    HARMLESS("write pwrite64 writev pwritev pwritev2 fallocate vmsplice",
             "writes what a traced call opened", .descriptors = ARGUMENT(0), .waits = true),
    HARMLESS("sendto sendmsg sendmmsg shutdown",
             "reaches only the peer of a stream, which is in the build or was refused",
             .descriptors = ARGUMENT(0), .waits = true),
    HARMLESS("sendfile tee", "copies between what traced calls opened",
             .descriptors = ARGUMENT(0) | ARGUMENT(1), .reads = true, .waits = true),
    HARMLESS("splice copy_file_range", "copies between what traced calls opened",
             .descriptors = ARGUMENT(0) | ARGUMENT(2), .reads = true, .waits = true),
    HARMLESS("mmap", "maps memory, or what a traced call opened", .descriptors = ARGUMENT(4),
             .reads = true),
    HARMLESS("dup dup2 dup3 lseek fchdir", "acts on what a traced call opened",
             .descriptors = ARGUMENT(0)),
    HARMLESS("listen accept accept4", "needs bind(), which is refused", .descriptors = ARGUMENT(0),
             .waits = true),
    HARMLESS("fstat", "describes an open file; times, owners and inodes count as no input"),
    HARMLESS("close close_range getsockname getpeername getsockopt setsockopt",
             "concerns a descriptor, not what it leads to"),
    HARMLESS("fsync fdatasync sync syncfs sync_file_range readahead fadvise64 cachestat",
             "concerns the page cache, not the content"),
    HARMLESS(
        "pipe pipe2 eventfd eventfd2 signalfd signalfd4 timerfd_create timerfd_settime "
        "timerfd_gettime memfd_create memfd_secret inotify_init inotify_init1 inotify_rm_watch",
        "concerns an object without a name, which ends with the build"),
    HARMLESS("poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait "
             "epoll_pwait epoll_pwait2 futex futex_wait futex_waitv futex_wake futex_requeue "
             "nanosleep clock_nanosleep pause sched_yield rseq_slice_yield restart_syscall",
             "waits or wakes"),
    HARMLESS("brk munmap mremap mprotect msync mincore madvise mlock mlock2 munlock mlockall "
             "munlockall mbind get_mempolicy set_mempolicy set_mempolicy_home_node mseal "
             "remap_file_pages pkey_alloc pkey_free pkey_mprotect map_shadow_stack membarrier",
             "concerns the caller's own memory"),
    HARMLESS("fork vfork wait4 waitid exit setpgid setsid", "concerns the build's own processes"),
    HARMLESS("rt_sigprocmask rt_sigreturn rt_sigpending rt_sigtimedwait rt_sigsuspend sigaltstack "
             "alarm getitimer setitimer timer_create timer_settime timer_gettime "
             "timer_getoverrun timer_delete",
             "concerns the caller's own signals"),
    HARMLESS("arch_prctl set_tid_address set_robust_list get_robust_list rseq set_thread_area "
             "get_thread_area modify_ldt personality setrlimit uretprobe uprobe",
             "concerns the caller's own threads"),
    HARMLESS("landlock_create_ruleset landlock_add_rule landlock_restrict_self",
             "only takes rights away; the calls that then fail are still recorded"),
    HARMLESS("getcwd", "the working folder is a slot, and outputs that spell it are tied to it"),
    HARMLESS("umask", "the mask is in the key of a command that may set modes itself"),
    HARMLESS("time gettimeofday clock_gettime clock_getres times getrusage getrandom getpid "
             "getppid gettid getpgid getpgrp getsid getcpu",
             "differs in every run, so the value of any run is as right as another's"),
    HARMLESS("sysinfo getrlimit getpriority ioprio_get capget sched_getaffinity sched_getparam "
             "sched_getscheduler sched_getattr sched_get_priority_max sched_get_priority_min "
             "sched_rr_get_interval",
             "tells the resources at hand, by which runtimes size their heaps and pools"),
    HARMLESS("_sysctl create_module get_kernel_syms query_module nfsservctl getpmsg putpmsg "
             "afs_syscall tuxcall security vserver epoll_ctl_old epoll_wait_old",
             "is not implemented"),

    /* ---- Refused. ---- */
    REFUSED("io_uring_setup io_uring_enter io_uring_register io_setup io_destroy io_submit "
            "io_cancel io_getevents io_pgetevents open_by_handle_at pidfd_getfd uselib",
            REASON_NO_TRACING, "reaches files without a traced call"),
    REFUSED("chroot fchroot pivot_root setns mount umount2 open_tree open_tree_attr move_mount "
            "fsopen fsconfig fsmount fspick mount_setattr",
            REASON_NO_TRACING, "changes what paths mean"),
    REFUSED("process_vm_readv process_vm_writev process_madvise process_mrelease kcmp "
            "pidfd_send_signal userfaultfd",
            REASON_NO_TRACING, "reaches into a process"),
    REFUSED("setgroups capset lsm_set_self_attr", REASON_NO_TRACING,
            "changes which files it may use"),
    REFUSED("bind", REASON_CONNECTION, "lets other processes connect to it", .driver = true),
    REFUSED("shmget shmat shmdt shmctl semget semop semtimedop semctl", REASON_CONNECTION,
            "shares state with other processes", .driver = true),
    REFUSED("msgget msgsnd msgrcv msgctl mq_open mq_unlink mq_timedsend mq_timedreceive mq_notify "
            "mq_getsetattr add_key request_key keyctl",
            REASON_CONNECTION, "shares state with other processes"),
    REFUSED("inotify_add_watch fanotify_init fanotify_mark", REASON_SPECIAL_FILE,
            "watches what other processes do"),
    REFUSED("name_to_handle_at ustat sysfs statmount listmount listns quotactl quotactl_fd syslog "
            "perf_event_open bpf lookup_dcookie lsm_get_self_attr lsm_list_modules",
            REASON_SPECIAL_FILE, "reads the kernel's state"),
    REFUSED("settimeofday clock_settime adjtimex clock_adjtime sethostname setdomainname acct "
            "swapon swapoff reboot kexec_load kexec_file_load init_module finit_module "
            "delete_module iopl ioperm vhangup",
            REASON_SIDE_EFFECT, "changes the host"),
};

/* From 424 on, all architectures number their calls alike. libseccomp may lack these. */
enum {
    FIRST_COMMON_NUMBER = 424
};
static const char *const common_calls[] = {"pidfd_send_signal",
                                           "io_uring_setup",
                                           "io_uring_enter",
                                           "io_uring_register",
                                           "open_tree",
                                           "move_mount",
                                           "fsopen",
                                           "fsconfig",
                                           "fsmount",
                                           "fspick",
                                           "pidfd_open",
                                           "clone3",
                                           "close_range",
                                           "openat2",
                                           "pidfd_getfd",
                                           "faccessat2",
                                           "process_madvise",
                                           "epoll_pwait2",
                                           "mount_setattr",
                                           "quotactl_fd",
                                           "landlock_create_ruleset",
                                           "landlock_add_rule",
                                           "landlock_restrict_self",
                                           "memfd_secret",
                                           "process_mrelease",
                                           "futex_waitv",
                                           "set_mempolicy_home_node",
                                           "cachestat",
                                           "fchmodat2",
                                           "map_shadow_stack",
                                           "futex_wake",
                                           "futex_wait",
                                           "futex_requeue",
                                           "statmount",
                                           "listmount",
                                           "lsm_get_self_attr",
                                           "lsm_set_self_attr",
                                           "lsm_list_modules",
                                           "mseal",
                                           "setxattrat",
                                           "getxattrat",
                                           "listxattrat",
                                           "removexattrat",
                                           "open_tree_attr",
                                           "file_getattr",
                                           "file_setattr",
                                           "listns",
                                           "rseq_slice_yield",
                                           "fchroot"};

static struct {
    const struct syscall_rule *rule;
    char name[NAME_SIZE];
} by_number[SYSCALL_NUMBERS];

/* -1 if this architecture lacks the call. */
static int number_of(const char *name)
{
    int number = seccomp_syscall_resolve_name(name);
    if (number >= 0)
        return number;
    for (size_t i = 0; i < COUNT(common_calls); i++)
        if (!strcmp(name, common_calls[i]))
            return FIRST_COMMON_NUMBER + (int)i;
#ifdef __x86_64__
    if (!strcmp(name, "uretprobe"))
        return 335;
    if (!strcmp(name, "uprobe"))
        return 336;
#endif
    return -1;
}

static void each_call(void (*visit)(const struct syscall_rule *rule, const char *name, int number))
{
    for (size_t i = 0; i < COUNT(rules); i++) {
        for (const char *at = rules[i].calls; *at; at += strspn(at, " ")) {
            char name[NAME_SIZE] = "";
            size_t size = strcspn(at, " ");
            assert(size < sizeof name);
            memcpy(name, at, size);
            visit(&rules[i], name, number_of(name));
            at += size;
        }
    }
}

static void index_call(const struct syscall_rule *rule, const char *name, int number)
{
    if (number < 0)
        return;
    assert(number < SYSCALL_NUMBERS && !by_number[number].rule);
    by_number[number].rule = rule;
    memcpy(by_number[number].name, name, NAME_SIZE);
}

const struct syscall_rule *syscall_rule(int number)
{
    static bool indexed;
    if (!indexed)
        each_call(index_call);
    indexed = true;
    return (unsigned)number < SYSCALL_NUMBERS ? by_number[number].rule : NULL;
}

const char *syscall_name(int number)
{
    return syscall_rule(number) ? by_number[number].name : NULL;
}

static void print_call(const struct syscall_rule *rule, const char *name, int number)
{
    const char *verdict = "examined";
    if (rule->meaning == CALL_HARMLESS)
        verdict = "harmless";
    else if (rule->meaning == CALL_REFUSED)
        verdict = "refused";
    printf("%s\t%d\t%s\t%s\n", name, number, verdict, rule->why);
}

bool syscall_table_print(void)
{
    each_call(print_call);
    return fflush(stdout) == 0;
}
