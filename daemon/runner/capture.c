#include "daemon/runner/capture.h"

#include "proto/base/files.h"
#include "proto/caps.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool capture_open(struct capture *capture, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return fail_errno(error, "make a pipe");
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
    capture->read_end = ends[0];
    capture->write_end = ends[1];
    return true;
}

static void keep(struct capture *capture, const char *text, size_t size)
{
    static const char note[] = "\n[kerncache: the rest of the messages was left out]\n";
    if (capture->cut)
        return;
    size_t room = MAX_DIAGNOSTIC_BYTES - sizeof note - capture->text.size;
    capture->cut = size > room;
    buf_add(&capture->text, text, capture->cut ? room : size);
    if (capture->cut)
        buf_puts(&capture->text, note);
}

void capture_read(struct capture *capture)
{
    char block[64 * 1024]; /* a full pipe */
    if (capture->read_end < 0)
        return;
    ssize_t got = read(capture->read_end, block, sizeof block);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        close_fd(&capture->read_end);
    if (got <= 0)
        return;
    keep(capture, block, got);
    if (capture->relay >= 0 && !write_all(capture->relay, block, got)) {
        capture->cut = true;
        close_fd(&capture->read_end); /* the command meets the broken pipe itself */
    }
}

void capture_close(struct capture *capture)
{
    close_fd(&capture->write_end);
    capture_read(capture);
    close_fd(&capture->read_end);
}
