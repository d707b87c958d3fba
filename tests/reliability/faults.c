/* An LD_PRELOAD library that makes the Nth allocation or I/O call of one program fail.
 *
 * $FAULT_FILE holds a `struct plan`, which the test changes while the program runs. With $FAULT_NFS
 * set, every filesystem claims to be NFS instead, and flock() to succeed, as on two hosts. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

static struct plan {
    atomic_long countdown; /* the call that takes it to 0 fails */
    char program[24], failed[24];
    long io_weight; /* what an I/O call takes off the countdown; an allocation takes 1 */
} * plan;

__attribute__((constructor)) static void find_plan(void)
{
    const char *path = getenv("FAULT_FILE");
    int fd = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (fd >= 0) {
        plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
        close(fd);
    }
}

static bool fails(const char *call, int cause)
{
    if (!plan || plan->countdown <= 0 || strcmp(plan->program, program_invocation_short_name))
        return false;
    long weight = strstr(call, "alloc") ? 1 : plan->io_weight;
    long before = atomic_fetch_sub(&plan->countdown, weight);
    if (before <= 0 || before > weight)
        return false;
    memcpy(plan->failed, call, strlen(call) + 1);
    errno = cause;
    return true;
}

/* libuv aborts if it cannot write to its own eventfd, which no disk can cause. */
static bool is_file(int fd)
{
    struct stat status;
    return fd > STDERR_FILENO && !fstat(fd, &status) && S_ISREG(status.st_mode);
}

#define REAL(name)                         \
    static __typeof__(name) *_Atomic real; \
    if (!real)                             \
    real = dlsym(RTLD_NEXT, #name)

#define FALLIBLE(type, name, parameters, arguments, when, cause, failure) \
    type name parameters                                                  \
    {                                                                     \
        REAL(name);                                                       \
        return (when) && fails(#name, cause) ? failure : real arguments;  \
    }

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
FALLIBLE(void *, malloc, (size_t a), (a), true, ENOMEM, NULL)
FALLIBLE(void *, calloc, (size_t a, size_t b), (a, b), true, ENOMEM, NULL)
FALLIBLE(void *, realloc, (void *a, size_t b), (a, b), true, ENOMEM, NULL)
FALLIBLE(ssize_t, write, (int a, const void *b, size_t c), (a, b, c), is_file(a), ENOSPC, -1)
FALLIBLE(ssize_t, read, (int a, void *b, size_t c), (a, b, c), is_file(a), EIO, -1)
FALLIBLE(ssize_t, pread, (int a, void *b, size_t c, off_t d), (a, b, c, d), true, EIO, -1)
FALLIBLE(ssize_t, pread64, (int a, void *b, size_t c, off64_t d), (a, b, c, d), true, EIO, -1)
FALLIBLE(ssize_t, pwrite64, (int a, const void *b, size_t c, off64_t d), (a, b, c, d), true, ENOSPC,
         -1)
FALLIBLE(int, fdatasync, (int a), (a), true, EIO, -1)
FALLIBLE(int, mkdir, (const char *a, mode_t b), (a, b), true, ENOSPC, -1)
FALLIBLE(int, rename, (const char *a, const char *b), (a, b), true, ENOSPC, -1)
FALLIBLE(int, socket, (int a, int b, int c), (a, b, c), true, EMFILE, -1)
FALLIBLE(int, socketpair, (int a, int b, int c, int d[2]), (a, b, c, d), true, EMFILE, -1)
FALLIBLE(int, pipe2, (int a[2], int b), (a, b), true, EMFILE, -1)
FALLIBLE(ssize_t, sendmsg, (int a, const struct msghdr *b, int c), (a, b, c), true, ENOBUFS, -1)
FALLIBLE(ssize_t, recvmsg, (int a, struct msghdr *b, int c), (a, b, c), true, ENOMEM, -1)
FALLIBLE(int, statx, (int a, const char *b, int c, unsigned d, struct statx *e), (a, b, c, d, e),
         true, EIO, -1)

int open(const char *path, int flags, ...)
{
    REAL(open);
    va_list args;
    va_start(args, flags);
    mode_t mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;
    va_end(args);
    return fails("open", EMFILE) ? -1 : real(path, flags, mode);
}

int statfs(const char *path, struct statfs *status)
{
    REAL(statfs);
    int result = real(path, status);
    if (getenv("FAULT_NFS"))
        status->f_type = 0x6969;
    return result;
}

int flock(int fd, int operation)
{
    REAL(flock);
    return getenv("FAULT_NFS") ? 0 : real(fd, operation);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
