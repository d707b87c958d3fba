#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* Returns an errno value, or 0. */
static int arrange_fds(posix_spawn_file_actions_t *actions, const struct spawn_options *options)
{
    int result = 0;
    for (int i = 0; !result && i < options->fd_count; i++)
        if (options->fds[i] >= 0)
            result = posix_spawn_file_actions_adddup2(actions, options->fds[i], i);
    /* /dev/null comes last: in a caller with no standard input, a descriptor to copy may be 0. */
    for (int i = 0; !result && i < options->fd_count; i++)
        if (options->fds[i] == SPAWN_DEV_NULL)
            result = posix_spawn_file_actions_addopen(actions, i, "/dev/null", O_RDWR, 0);
    if (!result && options->close_other_fds)
        result = posix_spawn_file_actions_addclosefrom_np(actions, options->fd_count);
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
    int result = arrange_fds(&actions, options);
    if (!result)
        result = posix_spawnp(&pid, options->argv[0], &actions, &attributes, options->argv,
                              options->environment ? options->environment : environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    errno = result;
    return result ? -1 : pid;
}

void process_wait(pid_t pid, int *status)
{
    TEMP_FAILURE_RETRY(waitpid(pid, status, 0));
}
