#include "base/process.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* NULL before glibc 2.34. A wheel is built against 2.28, and finds it on a newer host. */
extern int add_close_from(posix_spawn_file_actions_t *actions,
                          int first) __asm__("posix_spawn_file_actions_addclosefrom_np")
    __attribute__((weak));

/* The static functions that return an int return an errno value, or 0. */

/* This one misses a descriptor that another thread opens meanwhile without O_CLOEXEC. */
static int add_close_listed(posix_spawn_file_actions_t *actions, int first)
{
    DIR *listing = open_folder("/proc/self/fd");
    if (!listing)
        return errno;
    int result = 0;
    for (struct dirent *item; !result && (item = readdir(listing));) {
        int fd = (int)strtol(item->d_name, NULL, 10);
        if (*item->d_name != '.' && fd >= first && fcntl(fd, F_GETFD) == 0)
            result = posix_spawn_file_actions_addclose(actions, fd);
    }
    closedir(listing);
    return result;
}

/* Before glibc 2.29, copying a descriptor onto itself leaves FD_CLOEXEC set. So such a descriptor
 * goes by way of `*spare`, which the caller closes. */
static int add_copy(posix_spawn_file_actions_t *actions, const struct spawn_options *options,
                    int target, int *spare)
{
    if (options->fds[target] != target)
        return posix_spawn_file_actions_adddup2(actions, options->fds[target], target);
    if (*spare < 0)
        *spare = fcntl(target, F_DUPFD_CLOEXEC, options->fd_count);
    if (*spare < 0)
        return errno;
    int result = posix_spawn_file_actions_adddup2(actions, target, *spare);
    if (!result)
        result = posix_spawn_file_actions_adddup2(actions, *spare, target);
    if (!result)
        result = posix_spawn_file_actions_addclose(actions, *spare);
    return result;
}

static int arrange_fds(posix_spawn_file_actions_t *actions, const struct spawn_options *options,
                       int *spare)
{
    int result = 0;
    for (int i = 0; !result && i < options->fd_count; i++)
        if (options->fds[i] >= 0)
            result = add_copy(actions, options, i, spare);
    /* /dev/null comes last: in a caller with no standard input, a descriptor to copy may be 0. */
    for (int i = 0; !result && i < options->fd_count; i++)
        if (options->fds[i] == SPAWN_DEV_NULL)
            result = posix_spawn_file_actions_addopen(actions, i, "/dev/null", O_RDWR, 0);
    if (!result && options->close_other_fds)
        result = (add_close_from ? add_close_from : add_close_listed)(actions, options->fd_count);
    return result;
}

static void set_detached(posix_spawnattr_t *attributes)
{
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(attributes, &signals);
    sigfillset(&signals);
    posix_spawnattr_setsigdefault(attributes, &signals);
    posix_spawnattr_setflags(attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK |
                                             POSIX_SPAWN_SETSIGDEF);
}

pid_t process_spawn(const struct spawn_options *options)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    if (options->detached)
        set_detached(&attributes);
    pid_t pid = -1;
    int spare = -1;
    int result = arrange_fds(&actions, options, &spare);
    if (!result)
        result = posix_spawnp(&pid, options->argv[0], &actions, &attributes, options->argv,
                              options->environment ? options->environment : environ);
    close_fd(&spare);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = result;
    return result ? -1 : pid;
}

pid_t process_fork_dependent(void)
{
    pid_t parent = getpid(), pid = fork();
    if (pid)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        raise(SIGKILL);
    return 0;
}

void process_wait(pid_t pid, int *status)
{
    TEMP_FAILURE_RETRY(waitpid(pid, status, 0));
}
