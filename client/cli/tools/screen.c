#include "client/cli/tools/screen.h"

#include "base/clock.h"
#include "base/files.h"
#include "client/cli/tools/human.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <termios.h>
#include <unistd.h>

static struct termios saved;
static sigset_t caught;
static int signals = -1, keys = -1;

static void take_terminal(void)
{
    keys = tcgetattr(STDIN_FILENO, &saved) ? -1 : STDIN_FILENO;
    struct termios raw = saved;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    raw.c_cc[VMIN] = 1;
    tcsetattr(keys, TCSANOW, &raw);
    sigprocmask(SIG_BLOCK, &caught, NULL);
    fputs("\033[?1049h\033[?25l", stdout); /* the second screen, without a cursor */
}

static void give_terminal_back(void)
{
    tcsetattr(keys, TCSANOW, &saved);
    fputs("\033[?25h\033[?1049l", stdout);
    fflush(stdout);
    sigprocmask(SIG_UNBLOCK, &caught, NULL);
}

bool screen_open(struct error *error)
{
    sigemptyset(&caught);
    for (const int *number = (int[]){SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGTSTP, SIGWINCH, 0};
         *number; number++)
        sigaddset(&caught, *number);
    signals = signalfd(-1, &caught, SFD_CLOEXEC);
    if (signals < 0)
        return fail_errno(error, "watch for signals");
    take_terminal();
    return true;
}

void screen_close(void)
{
    close_fd(&signals);
    give_terminal_back();
}

static struct winsize window(void)
{
    struct winsize size;
    return !ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col
               ? size
               : (struct winsize){24, 80};
}

size_t screen_rows(void)
{
    return window().ws_row;
}

void screen_draw(struct arena *arena, const char *lines)
{
    struct winsize size = window();
    for (int row = 1; row <= size.ws_row; row++) {
        size_t length = strcspn(lines, "\n");
        printf("\033[%d;1H\033[K%s", row,
               human_text(arena, arena_strndup(arena, lines, length), size.ws_col, NULL));
        lines += length + !!lines[length];
    }
    fflush(stdout);
}

bool screen_wait(int64_t deadline)
{
    struct pollfd events[] = {{signals, POLLIN}, {keys, POLLIN}};
    poll(events, 2, ms_until(deadline));
    char key;
    if (events[1].revents)
        return read(keys, &key, 1) == 1 && key != 'q' && key != 'Q';
    struct signalfd_siginfo signal;
    if (!events[0].revents || read(signals, &signal, sizeof signal) < 0)
        return true;
    raise((int)signal.ssi_signo); /* it takes effect once the terminal is back */
    give_terminal_back();
    take_terminal();
    return true;
}
