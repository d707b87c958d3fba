#include "client/launcher/messages.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define JOB_STDERR "KERNCACHE_STDERR"

struct file_number {
    char text[2 * sizeof "18446744073709551615"];
};

static struct file_number stderr_number(void)
{
    struct file_number number = {""};
    struct stat status;
    if (!fstat(STDERR_FILENO, &status))
        snprintf(number.text, sizeof number.text, "%llu:%llu", (unsigned long long)status.st_dev,
                 (unsigned long long)status.st_ino);
    return number;
}

void messages_note_job_stderr(void)
{
    setenv(JOB_STDERR, stderr_number().text, true);
}

static bool reaches_a_person(void)
{
    const char *job = getenv(JOB_STDERR);
    return isatty(STDERR_FILENO) || (job && !strcmp(job, stderr_number().text));
}

void messages_print(const struct launch *launch, const struct error *message)
{
    bool probe = launch->command_line.bypass_detail && launch->command_line.reason == REASON_PROBE;
    bool may_be_parsed = launch->start == START_CAUGHT || (launch->start == START_LINK && probe);
    if (!may_be_parsed || reaches_a_person())
        error_print(message);
}
