#include "client/launcher/foreground.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

static const int passed_on[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT};

static struct plan *plan;
static volatile sig_atomic_t runner, line_shown;
static char line[80];

static void pass_on(int number, siginfo_t *info, void *context)
{
    (void)context;
    int cause = errno;
    plan->interrupted = number;
    if (runner && info->si_code != SI_KERNEL) /* a terminal signals the whole group itself */
        kill(runner, number);
    errno = cause;
}

static void show_line(int number)
{
    (void)number;
    int cause = errno;
    line_shown = write(STDERR_FILENO, line, strlen(line)) > 0;
    errno = cause;
}

static void on_progress(void *data, const char *text)
{
    (void)data;
    alarm(0);
    struct buf escaped = {0};
    text_escape(&escaped, text);
    snprintf(line, sizeof line, CLEAR_LINE "kerncache: %s", buf_text(&escaped));
    buf_free(&escaped);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = show_line, .sa_flags = SA_RESTART}, NULL);
    alarm(1);
}

static void hide_line(void)
{
    if (*line)
        alarm(0);
    if (line_shown)
        write_all(STDERR_FILENO, CLEAR_LINE, strlen(CLEAR_LINE));
    line_shown = false;
}

static void on_runner(void *data, pid_t pid)
{
    (void)data;
    hide_line();
    runner = pid;
    struct sigaction action = {.sa_handler = SIG_DFL}, before;
    if (pid)
        action = (struct sigaction){.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT(passed_on); i++)
        if (!sigaction(passed_on[i], NULL, &before) && before.sa_handler != SIG_IGN)
            sigaction(passed_on[i], &action, NULL);
}

int foreground_run(struct exchange *exchange)
{
    plan = exchange->plan;
    exchange->runner = on_runner;
    exchange->progress = isatty(STDERR_FILENO) ? on_progress : NULL;
    exchange_run(exchange);
    hide_line();
    return plan->interrupted;
}

void foreground_die(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* ours would replace the compiler's */
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
    _exit(128 + number);
}
