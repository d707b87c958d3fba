#include "daemon/detach.h"

#include "base/files.h"
#include "daemon/store/cache_dir.h"

#include <fcntl.h>
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* The client, such as one rank of a training job, is often pinned to one core and given low
 * limits, which the daemon must not inherit. The cgroup's limits stay. */
static void reset_limits_and_signals(void)
{
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
    static const int limits[] = {RLIMIT_AS, RLIMIT_CPU, RLIMIT_DATA, RLIMIT_FSIZE, RLIMIT_NPROC};
    for (size_t i = 0; i < sizeof limits / sizeof *limits; i++) {
        struct rlimit limit;
        if (getrlimit(limits[i], &limit) == 0)
            setrlimit(limits[i],
                      &(struct rlimit){.rlim_cur = limit.rlim_max, .rlim_max = limit.rlim_max});
    }
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
}

static _Noreturn void exit_failed(void)
{
    perror("kerncached: detach");
    _exit(1);
}

int detach(void)
{
    closefrom(STDERR_FILENO + 1);
    reset_limits_and_signals();
    int ends[2];
    if (chdir("/"))
        exit_failed();
    if (pipe2(ends, O_CLOEXEC))
        exit_failed();
    pid_t child = fork();
    if (child < 0)
        exit_failed();
    if (child == 0) {
        close(ends[0]);
        setsid();
        return ends[1];
    }
    close(ends[1]);
    char ready_byte;
    int status = 0;
    if (read(ends[0], &ready_byte, 1) != 1)
        waitpid(child, &status, 0);
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 1);
}

void detach_ready(int ready)
{
    char path[PATH_MAX], old[PATH_MAX];
    path_format(path, "%s/private/log", cache_dir_root());
    path_format(old, "%s.old", path);
    rename(path, old);
    int log = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    dup2(log >= 0 ? log : null, STDERR_FILENO);
    close_fd(&log);
    close_fd(&null);
    write_all(ready, "", 1);
    close(ready);
}
