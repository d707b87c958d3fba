/* Not made by libseccomp: short of memory, libseccomp 2.5 leaves calls out and reports success,
 * which would make for stale entries.
 *
 * The program has a piece for each run of numbers, and each piece ends in a return. Most pieces
 * load no argument, so the kernel answers their calls from its bitmap, without running the
 * program. */
#include "runner/trace/syscall_filter.h"

#include "base/text.h"

#include <assert.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/fs.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    /* glibc's "" lies less than this far behind the code of its fstat(), and glibc is larger. */
    GLIBC_REACH = 0xc0000,
    TCGETS_2 = 0x2a | 'T' << 8 | 44 << 16, /* TCGETS2, without its direction */
    LONGEST_JUMP = 255
};

#define OFFSET(field) offsetof(struct seccomp_data, field)
#define LOAD_AT(offset) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offset)
#define LOAD(field) LOAD_AT(OFFSET(field))
#define LOAD_HIGH(field) LOAD_AT(OFFSET(field) + 4)
#define TO_X BPF_STMT(BPF_MISC | BPF_TAX, 0)
#define SUBTRACT_X BPF_STMT(BPF_ALU | BPF_SUB | BPF_X, 0)
#define SKIP(test, value, if_so, if_not) BPF_JUMP(BPF_JMP | (test) | BPF_K, value, if_so, if_not)
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define ALLOW RETURN(SECCOMP_RET_ALLOW)
#define EMIT(program, ...)                                \
    buf_add(program, (struct sock_filter[]){__VA_ARGS__}, \
            sizeof((struct sock_filter[]){__VA_ARGS__}))

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "LOAD takes an argument's low half");

/* Questions to a terminal, flags of a descriptor, and copies between open files. */
static const uint32_t harmless_ioctls[] = {
    TCGETS,  TCGETS_2 | IOC_OUT, TIOCGWINSZ, TIOCGPGRP,   FIONREAD, FIONBIO,
    FIOCLEX, FIONCLEX,           FICLONE,    FICLONERANGE};

/* A lock that is waited for decides only when the build goes on. */
static const uint32_t harmless_fcntls[] = {F_DUPFD,      F_DUPFD_CLOEXEC, F_GETFD,     F_SETFD,
                                           F_GETFL,      F_SETFL,         F_SETLKW,    F_OFD_SETLKW,
                                           F_GETPIPE_SZ, F_SETPIPE_SZ,    F_ADD_SEALS, F_GET_SEALS};

static void allow_second_argument(struct buf *piece, const uint32_t *values, size_t count)
{
    EMIT(piece, LOAD(args[1]));
    for (size_t i = 0; i < count; i++)
        EMIT(piece, SKIP(BPF_JEQ, values[i], 0, 1), ALLOW);
}

static void stop_inherited(struct buf *piece, const struct trace *trace,
                           const struct syscall_rule *rule, uint32_t action)
{
    for (unsigned index = 0; rule->descriptors >> index; index++) {
        if (!(rule->descriptors & ARGUMENT(index)))
            continue;
        for (size_t i = 0; i < trace->inherited.count; i++) {
            int fd = trace->inherited.fds[i];
            if (fd != STDIN_FILENO || rule->reads)
                EMIT(piece, LOAD(args[index]), SKIP(BPF_JEQ, fd, 0, 1), RETURN(action));
        }
    }
}

/* glibc's fstat() is fstatat(fd, "", AT_EMPTY_PATH): a third of a compiler's calls. A filter cannot
 * read the path, but it can tell that the path is a constant of the library that makes the call.
 * A program that is linked statically lies at a low address, and its calls are stopped. */
static void allow_fstat(struct buf *piece, const struct syscall_rule *rule)
{
    EMIT(piece, LOAD(args[rule->flags]), SKIP(BPF_JEQ, AT_EMPTY_PATH, 0, 14), LOAD(args[0]),
         SKIP(BPF_JEQ, (uint32_t)AT_FDCWD, 12, 0), LOAD_HIGH(instruction_pointer),
         SKIP(BPF_JEQ, 0, 10, 0), TO_X, LOAD_HIGH(args[1]), SUBTRACT_X, SKIP(BPF_JEQ, 0, 0, 6),
         LOAD(instruction_pointer), TO_X, LOAD(args[1]), SUBTRACT_X,
         SKIP(BPF_JGE, GLIBC_REACH, 1, 0), ALLOW);
}

static bool is_harmless(const struct trace *trace, const struct syscall_rule *rule, uint32_t action)
{
    switch (rule->meaning) {
    case CALL_HARMLESS:
        return true;
    case CALL_SIGACTION: /* no signal interrupts a stop under ptrace */
        return action != SECCOMP_RET_USER_NOTIF;
    case CALL_USER_ID:
        return !trace->opaque;
    default:
        return rule->driver && trace->native_gpu;
    }
}

static void write_piece(struct buf *piece, const struct trace *trace,
                        const struct syscall_rule *rule, uint32_t action)
{
    if (!rule) {
        EMIT(piece, RETURN(action));
        return;
    }
    if (rule->meaning == CALL_FCNTL) /* shells and make test descriptors that they never use */
        allow_second_argument(piece, (uint32_t[]){F_GETFD, F_SETFD, F_GETFL}, 3);
    stop_inherited(piece, trace, rule, action);
    if (is_harmless(trace, rule, action)) {
        EMIT(piece, ALLOW);
        return;
    }
    switch (rule->meaning) {
    case CALL_STAT:
        if (!trace->opaque)
            allow_fstat(piece, rule);
        break;
    case CALL_IOCTL:
        allow_second_argument(piece, harmless_ioctls, COUNT(harmless_ioctls));
        break;
    case CALL_FCNTL:
        allow_second_argument(piece, harmless_fcntls, COUNT(harmless_fcntls));
        break;
    case CALL_FLOCK:
        EMIT(piece, LOAD(args[1]), SKIP(BPF_JSET, LOCK_NB, 1, 0), ALLOW);
        break;
    case CALL_PROCESS:
        EMIT(piece, LOAD(args[0]), SKIP(BPF_JEQ, 0, 0, 1), ALLOW);
        break;
    case CALL_CLONE:
        EMIT(piece, LOAD(args[0]), SKIP(BPF_JSET, REFUSED_CLONE_FLAGS, 1, 0), ALLOW);
        break;
    case CALL_PRCTL:
        EMIT(piece, LOAD(args[0]), SKIP(BPF_JEQ, PR_SET_SECCOMP, 1, 0), ALLOW);
        break;
    case CALL_SIGACTION: /* without a new action, the call only asks */
        EMIT(piece, LOAD(args[1]), SKIP(BPF_JEQ, 0, 0, 3), LOAD_HIGH(args[1]),
             SKIP(BPF_JEQ, 0, 0, 1), ALLOW);
        break;
    default:
        break;
    }
    EMIT(piece, RETURN(action));
}

bool syscall_filter_make(const struct trace *trace, uint32_t action, struct buf *program,
                         struct error *error)
{
    EMIT(program, LOAD(arch), SKIP(BPF_JEQ, seccomp_arch_native(), 1, 0), RETURN(action), LOAD(nr));
    struct buf piece = {0}, next = {0};
    write_piece(&piece, trace, syscall_rule(0), action);
    for (int end = 1; end <= SYSCALL_NUMBERS && !piece.failed && !next.failed; end++) {
        next.size = 0;
        write_piece(&next, trace, syscall_rule(end), action);
        if (next.failed || (next.size == piece.size && !memcmp(next.data, piece.data, next.size)))
            continue;
        size_t length = piece.size / sizeof(struct sock_filter);
        assert(length <= LONGEST_JUMP);
        EMIT(program, SKIP(BPF_JGE, end, length, 0));
        buf_add(program, piece.data, piece.size);
        piece.size = 0;
        buf_add(&piece, next.data, next.size);
    }
    EMIT(program, RETURN(action)); /* for the numbers past the table, and for x32's */
    bool failed = program->failed || piece.failed || next.failed;
    buf_free(&piece);
    buf_free(&next);
    if (failed)
        return fail_memory(error);
    return true;
}

bool syscall_filter_stops(const struct buf *program, const struct syscall *call)
{
    struct seccomp_data data = {
        .nr = call->number, .arch = call->arch, .instruction_pointer = call->address};
    memcpy(data.args, call->args, sizeof data.args);
    uint32_t a = 0, x = 0;
    for (const struct sock_filter *at = (const void *)program->data;; at++) {
        switch (at->code) {
        case BPF_LD | BPF_W | BPF_ABS:
            memcpy(&a, (char *)&data + at->k, sizeof a);
            break;
        case BPF_MISC | BPF_TAX:
            x = a;
            break;
        case BPF_ALU | BPF_SUB | BPF_X:
            a -= x;
            break;
        case BPF_JMP | BPF_JEQ:
            at += a == at->k ? at->jt : at->jf;
            break;
        case BPF_JMP | BPF_JGE:
            at += a >= at->k ? at->jt : at->jf;
            break;
        case BPF_JMP | BPF_JSET:
            at += a & at->k ? at->jt : at->jf;
            break;
        default:
            assert(at->code == BPF_RET);
            return at->k != SECCOMP_RET_ALLOW;
        }
    }
}
