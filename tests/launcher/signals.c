/* `signals NAME` runs one case of test_signals.py. No handler has SA_RESTART. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    STORM_SIGNALS = 1000,
    STORM_INTERVAL_US = 200
};

static volatile sig_atomic_t handled;
static pthread_barrier_t handler_installed;

static void count_signal(int number)
{
    (void)number;
    handled++;
}

static void install_handler(void)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = count_signal}, NULL);
}

static void signal_every(long microseconds)
{
    struct timeval interval = {.tv_usec = microseconds};
    setitimer(ITIMER_REAL, &(struct itimerval){.it_interval = interval, .it_value = interval},
              NULL);
}

static void storm(void)
{
    int failed = 0;
    signal_every(STORM_INTERVAL_US);
    while (handled < STORM_SIGNALS) {
        struct stat status;
        int fd = open("/dev/null", O_RDONLY);
        failed += fd < 0;
        failed += stat("/", &status) != 0;
        close(fd);
    }
    signal_every(0);
    printf("%d calls failed\n", failed);
}

static void *storm_in_thread(void *unused)
{
    pthread_barrier_wait(&handler_installed);
    pthread_barrier_wait(&handler_installed);
    storm();
    return unused;
}

/* The thread is older than the handler, and gets all the signals. */
static void storm_in_older_thread(void)
{
    pthread_t thread;
    sigset_t all;
    pthread_barrier_init(&handler_installed, NULL, 2);
    pthread_create(&thread, NULL, storm_in_thread, NULL);
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_barrier_wait(&handler_installed);
    install_handler();
    pthread_barrier_wait(&handler_installed);
    pthread_join(thread, NULL);
}

static void storm_in_child(void)
{
    if (fork())
        wait(NULL);
    else
        storm();
}

static void open_fifo(void)
{
    signal_every(20000);
    int fd = open("fifo", O_RDONLY);
    signal_every(0);
    puts(fd < 0 ? strerror(errno) : "opened");
}

/* SIGCHLD is ignored, so it must not end the wait. */
static void outwait_child(void)
{
    struct epoll_event event;
    if (!fork())
        _exit(usleep(20000));
    printf("%d\n", epoll_wait(epoll_create1(0), &event, 1, 200));
}

/* A signal with a handler ends the wait, as it does without tracing. */
static void wait_for_alarm(void)
{
    struct epoll_event event;
    signal_every(20000);
    int result = epoll_wait(epoll_create1(0), &event, 1, -1);
    signal_every(0);
    printf("%d\n", result);
}

static void trace_child(int request)
{
    int status;
    pid_t child = fork();
    if (!child && request == PTRACE_TRACEME)
        _exit(ptrace(PTRACE_TRACEME, 0, 0L, 0L) ? errno : 0);
    if (!child)
        _exit(pause());
    int result = 0;
    if (request == PTRACE_SEIZE) {
        result = ptrace(PTRACE_SEIZE, child, 0L, 0L) ? errno : 0;
        kill(child, SIGKILL);
    }
    waitpid(child, &status, 0);
    puts(strerror(WIFEXITED(status) ? WEXITSTATUS(status) : result));
}

static void stop_and_continue(void)
{
    int status;
    pid_t child = fork();
    if (!child)
        _exit(raise(SIGSTOP) + 7);
    waitpid(child, &status, WUNTRACED);
    printf("stopped %d, ", WIFSTOPPED(status));
    kill(child, SIGCONT);
    waitpid(child, &status, 0);
    printf("exited %d\n", WEXITSTATUS(status));
}

int main(int argc, char **argv)
{
    const char *name = argv[argc - 1];
    if (!strcmp(name, "thread")) {
        storm_in_older_thread();
        return 0;
    }
    install_handler();
    if (!strcmp(name, "storm"))
        storm();
    else if (!strcmp(name, "child"))
        storm_in_child();
    else if (!strcmp(name, "fifo"))
        open_fifo();
    else if (!strcmp(name, "ignored"))
        outwait_child();
    else if (!strcmp(name, "handled"))
        wait_for_alarm();
    else if (!strcmp(name, "stop"))
        stop_and_continue();
    else
        trace_child(strcmp(name, "seize") ? PTRACE_TRACEME : PTRACE_SEIZE);
    return 0;
}
