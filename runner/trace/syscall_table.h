/* Every system call of x86-64 and aarch64: recorded, harmless for a stated reason, or a reason not
 * to store the build. A call that is missing from the table is such a reason too. The runner has
 * one thread. */
#ifndef RUNNER_TRACE_SYSCALL_TABLE_H
#define RUNNER_TRACE_SYSCALL_TABLE_H

#include "proto/reason.h"

#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum {
    SYSCALL_NUMBERS = 512 /* no row has a higher number */
};

/* A call that has been stopped on its way into the kernel. */
struct syscall {
    pid_t pid; /* of the thread */
    uint32_t arch;
    int number;
    uint64_t address; /* of the instruction */
    uint64_t args[6];
};

/* "The file" is the one that the rule's `names` describes. */
enum syscall_meaning {
    CALL_HARMLESS,
    CALL_REFUSED,

    CALL_FILE,     /* the rule's `uses` apply to the file */
    CALL_STAT,     /* the same, but glibc's fstat() is one of these, and is not stopped */
    CALL_OPEN,     /* flags follow the file */
    CALL_OPEN_HOW, /* a struct open_how follows the file */
    CALL_ACCESS,   /* a mode follows the file */
    CALL_EXEC,
    CALL_RENAME, /* a second file follows */
    CALL_LINK,   /* likewise */
    CALL_SYMLINK,
    CALL_CHOWN,     /* a user and a group follow the file */
    CALL_UTIMES,    /* two times, or NULL, follow the file */
    CALL_UTIMENS,   /* likewise, but a time may be UTIME_NOW */
    CALL_SET_XATTR, /* an attribute's name, value and size follow the file */
    CALL_REMOVE_XATTR,
    CALL_FSTATFS,
    CALL_LIST,
    CALL_FLOCK,
    CALL_FCNTL,

    CALL_IOCTL,
    CALL_SOCKET,
    CALL_CONNECT,
    CALL_PROCESS,  /* the first argument is a process, or 0 for the caller */
    CALL_KILL,     /* the first argument is a process or a group */
    CALL_PRIORITY, /* the second argument is a process if the first is the rule's `of_process` */
    CALL_SET_USER, /* the first `ids` arguments are ids, or -1 */
    CALL_SET_GROUP,
    CALL_CLONE, /* the first argument has CLONE_ flags */
    CALL_CLONE3,
    CALL_PRCTL,
    CALL_SECCOMP,
    CALL_PTRACE,
    CALL_SIGACTION,
    CALL_EXIT,
    CALL_UNAME,
    CALL_USER_ID,
};

/* How the first arguments name a file. */
enum file_naming {
    BY_PATH,
    BY_FOLDER_AND_PATH,
    BY_DESCRIPTOR
};

#define ARGUMENT(index) (1U << (index))

#define REFUSED_CLONE_FLAGS                                                                       \
    (CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS | CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID | \
     CLONE_NEWNET | CLONE_UNTRACED)

struct syscall_rule {
    const char *calls; /* their names, with spaces between them */
    const char *why;   /* CALL_REFUSED: completes "the build called NAME(), which ..." */
    enum syscall_meaning meaning;
    enum reason reason; /* CALL_REFUSED */
    enum file_naming names;
    unsigned uses;
    unsigned change;      /* enum change_bit */
    int flags;            /* the argument with AT_ flags, or 0 */
    int of_process;       /* see CALL_PRIORITY */
    int ids;              /* see CALL_SET_USER */
    unsigned descriptors; /* the ARGUMENT()s that must not be descriptors of the build's caller */
    bool reads;           /* nor its standard input, unless that is in the key */
    bool driver;          /* harmless with -arch=native, where NVIDIA's driver makes the call */
    bool waits;           /* it can wait for another process, so EINTR is one of its results */
};

const struct syscall_rule *syscall_rule(int number); /* NULL if the table lacks the call */
const char *syscall_name(int number);                /* NULL likewise */

/* Prints "NAME<tab>NUMBER<tab>VERDICT<tab>WHY" for each call. NUMBER is -1 for a call that this
 * architecture lacks. */
bool syscall_table_print(void);

#endif
