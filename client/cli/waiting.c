#include "client/cli/waiting.h"

#include "proto/base/text.h"

#include <stdio.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

kc_result *get_showing_progress(kc_client *client, const kc_request *request, int timeout)
{
    if (!isatty(STDERR_FILENO))
        return kc_get(client, request, timeout);
    kc_job *job = kc_start(client, request, timeout);
    int seconds = 0;
    while (!kc_job_wait(job, 1000)) {
        struct buf text = {0};
        text_escape(&text, kc_job_progress(job));
        fprintf(stderr, CLEAR_LINE "kerncache: %s (%d s)",
                text.size ? text.data : "waiting for the daemon", ++seconds);
        buf_free(&text);
    }
    if (seconds)
        fputs(CLEAR_LINE, stderr);
    return kc_job_finish(job);
}
