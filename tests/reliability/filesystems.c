/* An LD_PRELOAD library that makes a local filesystem look like one of a cluster.
 *
 * What lies below $FAKE_NETWORK claims to be NFS. With $FAKE_QUOTA set, a filesystem shows no limit
 * on inodes, and running out of them is EDQUOT. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

/* With a preloaded library, every variable would count toward a build, and no two nodes would
 * agree. */
__attribute__((constructor)) static void hide_from_builds(int argc, char **argv)
{
    if (argc > 1 && !strcmp(argv[1], "build"))
        unsetenv("LD_PRELOAD");
}

static int as_quota(int result)
{
    if (result < 0 && errno == ENOSPC && getenv("FAKE_QUOTA"))
        errno = EDQUOT;
    return result;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int statfs(const char *path, struct statfs *status)
{
    const char *network = getenv("FAKE_NETWORK");
    int result = REAL(statfs)(path, status);
    if (network && !strncmp(path, network, strlen(network)))
        status->f_type = NFS_SUPER_MAGIC;
    return result;
}

int statvfs(const char *path, struct statvfs *status)
{
    int result = REAL(statvfs)(path, status);
    if (getenv("FAKE_QUOTA"))
        status->f_files = 0;
    return result;
}

int mkdir(const char *path, mode_t mode)
{
    return as_quota(REAL(mkdir)(path, mode));
}

int mkstemp(char *path)
{
    return as_quota(REAL(mkstemp)(path));
}

int open(const char *path, int flags, ...)
{
    va_list args;
    va_start(args, flags);
    mode_t mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;
    va_end(args);
    return as_quota(REAL(open)(path, flags, mode));
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
