#include "client/cli/status_line.h"

#include "base/text.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

static bool shown;

void status_line_show(const char *text)
{
    struct buf line = {0};
    buf_puts(&line, "kerncache: ");
    text_escape(&line, text);
    /* A line that wraps could not be cleared. */
    struct winsize window = {0};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    fprintf(stderr, CLEAR_LINE "%.*s", window.ws_col - 1, buf_text(&line));
    buf_free(&line);
    shown = true;
}

void status_line_clear(void)
{
    if (shown)
        fputs(CLEAR_LINE, stderr);
    shown = false;
}

kc_result *get_showing_progress(kc_client *client, const kc_request *request, int timeout)
{
    if (!isatty(STDERR_FILENO))
        return kc_get(client, request, timeout);
    kc_job *job = kc_start(client, request, timeout);
    for (int seconds = 1; !kc_job_wait(job, 1000); seconds++) {
        const char *progress = kc_job_progress(job);
        char text[512];
        snprintf(text, sizeof text, "%s (%d s)", *progress ? progress : "waiting for the daemon",
                 seconds);
        status_line_show(text);
    }
    status_line_clear();
    return kc_job_finish(job);
}
