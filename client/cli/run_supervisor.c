#include "client/cli/run_supervisor.h"

#include "base/process.h"
#include "client/cli/signal_witness.h"
#include "client/launcher/foreground.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

struct supervisor {
    pid_t job;
    struct signal_witness *witness;
    int stop_signal; /* the latest that asked this process to stop, until SIGCONT */
};

/* A reader of the job's output must see its end when the job closes it. */
static void keep_only_stderr(void)
{
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    closefrom(STDERR_FILENO + 1);
}

static void pass_on(struct supervisor *supervisor, const siginfo_t *info)
{
    int number = info->si_signo;
    if (number == SIGTSTP || number == SIGTTIN || number == SIGTTOU)
        supervisor->stop_signal = number;
    if (number == SIGCONT)
        supervisor->stop_signal = 0;
    /* A second SIGINT or SIGTERM would cut the job's clean-up short. */
    if (signal_witness_got(supervisor->witness, number) && getpgid(supervisor->job) == getpgrp())
        return;
    if (info->si_code == SI_QUEUE)
        sigqueue(supervisor->job, number, info->si_value);
    else
        kill(supervisor->job, number);
}

/* A shell learns from this that its job has stopped. */
static void stop_too(struct supervisor *supervisor)
{
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, supervisor->stop_signal);
    raise(supervisor->stop_signal);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
    supervisor->stop_signal = 0;
}

/* As a container's first process, this one also inherits orphans. Returns the job's status. */
static int supervise(struct supervisor *supervisor, const sigset_t *all)
{
    for (bool stopped = false;;) {
        siginfo_t info;
        if (sigwaitinfo(all, &info) > 0 && info.si_signo != SIGCHLD)
            pass_on(supervisor, &info);
        int status;
        for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG | WUNTRACED | WCONTINUED)) > 0;) {
            if (pid != supervisor->job)
                continue;
            if (WIFEXITED(status) || WIFSIGNALED(status))
                return status;
            stopped = WIFSTOPPED(status);
        }
        if (stopped && supervisor->stop_signal)
            stop_too(supervisor);
    }
}

/* With every signal blocked, so that a second Ctrl-C changes neither the output nor the status. */
static void run_afterwards(char *const *argv)
{
    const int fds[] = {SPAWN_DEV_NULL, STDERR_FILENO};
    pid_t pid = process_spawn(&(struct spawn_options){.argv = argv, .fds = fds, .fd_count = 2});
    int status;
    if (pid > 0)
        process_wait(pid, &status);
}

bool supervisor_fork_job(char *const *afterwards, struct error *error)
{
    sigset_t all, mask;
    struct sigaction for_children;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &for_children);
    struct supervisor supervisor = {.job = process_fork_dependent()};
    if (supervisor.job < 0)
        error_set_errno(error, "start the job");
    if (supervisor.job <= 0) {
        sigaction(SIGCHLD, &for_children, NULL);
        sigprocmask(SIG_SETMASK, &mask, NULL);
        return supervisor.job == 0;
    }
    keep_only_stderr();
    supervisor.witness = signal_witness_start();
    int status = supervise(&supervisor, &all);
    signal_witness_stop(supervisor.witness);
    run_afterwards(afterwards);
    if (WIFSIGNALED(status))
        foreground_die(WTERMSIG(status));
    _exit(WEXITSTATUS(status));
}
