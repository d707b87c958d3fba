#include "runner/exec/capture.h"

#include "base/files.h"
#include "proto/limits.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

/* Opens a pseudo-terminal with the settings and size of the terminal `model`, so that the command
 * still colours its messages. */
static bool open_terminal(int model, int ends[2])
{
    struct termios settings;
    struct winsize size;
    if (model < 0 || tcgetattr(model, &settings))
        return false;
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    ends[0] = posix_openpt(flags);
    ends[1] = -1;
    if (ends[0] >= 0 && !unlockpt(ends[0]))
        ends[1] = ioctl(ends[0], TIOCGPTPEER, flags);
    if (ends[1] < 0) {
        close_fd(&ends[0]);
        return false;
    }
    settings.c_oflag &= ~OPOST; /* the real terminal translates newlines */
    tcsetattr(ends[1], TCSANOW, &settings);
    if (!ioctl(model, TIOCGWINSZ, &size))
        ioctl(ends[1], TIOCSWINSZ, &size);
    return true;
}

static bool has_one_terminal(void)
{
    struct stat out, err;
    return isatty(STDOUT_FILENO) && !fstat(STDOUT_FILENO, &out) && !fstat(STDERR_FILENO, &err) &&
           out.st_rdev == err.st_rdev;
}

bool capture_open(struct capture *capture, struct error *error)
{
    assert(capture->read_end < 0 && capture->write_end < 0);
    if (capture->relay_fd == STDOUT_FILENO && has_one_terminal())
        return true;
    int ends[2];
    bool is_terminal = open_terminal(capture->relay_fd, ends);
    if (!is_terminal && pipe2(ends, O_CLOEXEC))
        return fail_errno(error, "make a pipe");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    capture->read_end = ends[0];
    capture->write_end = ends[1];
    return true;
}

static void append_text(struct capture *capture, const char *text, size_t size)
{
    static const char note[] = "\n[kerncache: the rest of the messages was left out]\n";
    if (capture->truncated)
        return;
    size_t room = MAX_DIAGNOSTIC_BYTES - sizeof note - capture->text.size;
    capture->truncated = size > room;
    buf_add(&capture->text, text, capture->truncated ? room : size);
    if (capture->truncated)
        buf_puts(&capture->text, note);
}

bool capture_read(struct capture *capture)
{
    char block[64 * 1024]; /* a full pipe */
    if (capture->read_end < 0)
        return false;
    ssize_t got = read(capture->read_end, block, sizeof block);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        close_fd(&capture->read_end);
    if (got <= 0)
        return false;
    append_text(capture, block, got);
    if (capture->relay_fd < 0 || capture->relay_errno)
        return true;
    if (write_all(capture->relay_fd, block, got))
        return true;
    if (errno == EPIPE) {
        capture->truncated = true;
        close_fd(&capture->read_end); /* the command's next write gets EPIPE too */
    } else {
        capture->relay_errno = errno;
    }
    return true;
}

void capture_close(struct capture *capture)
{
    close_fd(&capture->write_end);
    while (capture_read(capture) && !capture->truncated)
        continue;
    close_fd(&capture->read_end);
}
