#include "daemon/detach.h"

#include "base/files.h"
#include "base/text.h"
#include "daemon/store/cache_dir.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/ioprio.h>
#include <linux/mempolicy.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    USUAL_STACK = 8 << 20,
    MANY_FILES = 1 << 20 /* the kernel's usual ceiling */
};

/* Only a privileged process can raise a hard limit. Returns the hard limit that results. */
static rlim_t raise_limit(int resource, rlim_t wanted)
{
    struct rlimit limit = {0};
    getrlimit(resource, &limit);
    if (limit.rlim_max < wanted)
        setrlimit(resource, &(struct rlimit){.rlim_cur = wanted, .rlim_max = wanted});
    getrlimit(resource, &limit);
    limit.rlim_cur = limit.rlim_max;
    setrlimit(resource, &limit);
    return limit.rlim_max;
}

static void reset_resource_limits(void)
{
    static const int limits[] = {RLIMIT_AS, RLIMIT_CPU, RLIMIT_DATA, RLIMIT_FSIZE, RLIMIT_NPROC};
    for (size_t i = 0; i < COUNT(limits); i++)
        raise_limit(limits[i], RLIM_INFINITY);
    raise_limit(RLIMIT_NOFILE, MANY_FILES);
    rlim_t most = raise_limit(RLIMIT_STACK, RLIM_INFINITY);
    setrlimit(RLIMIT_STACK, &(struct rlimit){.rlim_cur = most < USUAL_STACK ? most : USUAL_STACK,
                                             .rlim_max = most});
    pthread_attr_t attributes; /* the C library took their stack size from the caller's limit */
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, USUAL_STACK);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
}

static void reset_priorities(void)
{
    cpu_set_t all;
    memset(&all, 0xff, sizeof all);
    sched_setaffinity(0, sizeof all, &all);
    setpriority(PRIO_PROCESS, 0, 0);
    sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){0});
    syscall(SYS_ioprio_set, IOPRIO_WHO_PROCESS, 0, IOPRIO_PRIO_VALUE(IOPRIO_CLASS_NONE, 0));
    syscall(SYS_set_mempolicy, MPOL_DEFAULT, NULL, 0);
    personality(personality(0xffffffff) & PER_MASK); /* drops flags such as ADDR_NO_RANDOMIZE */
    int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);
    write_all(score, "0", 1);
    close_fd(&score);
}

static void reset_signals(void)
{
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
    /* The client, such as one rank of a training job, is often pinned to one core and given low
     * limits. scheduler/inherited_limits.h deals with those that the kernel refuses to lift. */
    reset_resource_limits();
    reset_priorities();
    reset_signals();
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
