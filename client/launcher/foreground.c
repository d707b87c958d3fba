#include "client/launcher/foreground.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/text.h"
#include "client/launcher/older_key.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

static const int forwarded_signals[] = {SIGTERM, SIGINT, SIGHUP, SIGQUIT};

static struct plan *plan;
static volatile sig_atomic_t runner, progress_shown;
static char progress_text[80];

static void forward_signal(int number, siginfo_t *info, void *context)
{
    (void)context;
    int saved_errno = errno;
    plan->interrupted = number;
    if (runner && info->si_code != SI_KERNEL) /* a terminal signals the whole group itself */
        kill(runner, number);
    errno = saved_errno;
}

static void show_progress(int number)
{
    (void)number;
    int saved_errno = errno;
    progress_shown = write(STDERR_FILENO, progress_text, strlen(progress_text)) > 0;
    errno = saved_errno;
}

static void on_progress(void *data, const char *text)
{
    (void)data;
    alarm(0);
    struct buf escaped = {0};
    text_escape(&escaped, text);
    snprintf(progress_text, sizeof progress_text, CLEAR_LINE "kerncache: %s", buf_text(&escaped));
    buf_free(&escaped);
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = show_progress, .sa_flags = SA_RESTART},
              NULL);
    alarm(1);
}

static void hide_progress(void)
{
    if (*progress_text)
        alarm(0);
    if (progress_shown)
        write_all(STDERR_FILENO, CLEAR_LINE, strlen(CLEAR_LINE));
    progress_shown = false;
}

static void on_runner(void *data, pid_t pid)
{
    (void)data;
    hide_progress();
    runner = pid;
    struct sigaction action = {.sa_handler = SIG_DFL}, before;
    if (pid)
        action =
            (struct sigaction){.sa_sigaction = forward_signal, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT(forwarded_signals); i++)
        if (!sigaction(forwarded_signals[i], NULL, &before) && before.sa_handler != SIG_IGN)
            sigaction(forwarded_signals[i], &action, NULL);
}

static void obtain_result(struct exchange *exchange)
{
    int64_t asked_ns = clock_ns(CLOCK_REALTIME);
    if (!older_key_look_up(exchange))
        acquire_run(exchange);
    else if (!exchange->result->error.code)
        acquire_leave_receipt(exchange, asked_ns);
}

int foreground_run(struct exchange *exchange)
{
    plan = exchange->plan;
    exchange->runner = on_runner;
    exchange->progress = isatty(STDERR_FILENO) ? on_progress : NULL;
    obtain_result(exchange);
    hide_progress();
    return plan->interrupted;
}

void foreground_die(int number)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    setrlimit(RLIMIT_CORE,
              &(struct rlimit){0}); /* the launcher's core file would replace the compiler's */
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &set, NULL);
    raise(number);
    _exit(128 + number);
}
