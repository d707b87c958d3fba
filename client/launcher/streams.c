#include "client/launcher/streams.h"

#include "base/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

enum {
    LAST_SHELL_DESCRIPTOR = 9
};

#define NULL_DEVICE makedev(1, 3)

/* Reads standard input and seeks back, since the command may yet run unchanged. */
static bool read_file_input(struct buf *text, struct error *error)
{
    off_t start = lseek(STDIN_FILENO, 0, SEEK_CUR);
    bool ok = read_all(STDIN_FILENO, MAX_SOURCE_BYTES, text, error);
    if (lseek(STDIN_FILENO, start, SEEK_SET) < 0)
        return fail_errno(error, "seek");
    return ok;
}

/* Reads standard input, and puts a copy in its place for the same reason. */
static bool read_pipe_input(struct buf *text, struct error *error)
{
    if (!read_all(STDIN_FILENO, SIZE_MAX / 2, text, error))
        return false;
    int copy = memory_file("stdin", text->data, text->size, error);
    if (copy < 0)
        return false;
    bool ok = dup2(copy, STDIN_FILENO) >= 0;
    if (!ok)
        error_set_errno(error, "dup2");
    close_fd(&copy);
    return ok;
}

static void add_input(struct launch *launch, struct plan *plan, const struct stat *status)
{
    bool null = S_ISCHR(status->st_mode) && status->st_rdev == NULL_DEVICE;
    bool file = S_ISREG(status->st_mode);
    /* A pipe that the command would not have read may never end, or be meant for another process.
     */
    if (!null && !file && (!launch->command_line.reads_input || S_ISCHR(status->st_mode))) {
        launch_bypass(launch, REASON_STANDARD_INPUT,
                      "the command may read its standard input; give it a file or /dev/null");
        return;
    }
    struct buf text = {0};
    struct error error;
    bool ok = true;
    if (file)
        ok = read_file_input(&text, &error);
    else if (!null)
        ok = read_pipe_input(&text, &error);
    if (ok) {
        plan_add_source(plan, "stdin", buf_text(&text), text.size);
        plan_add_fact(plan, FACT_STDIN, "stdin");
    } else {
        launch_bypass(launch, REASON_STANDARD_INPUT, error.message);
    }
    buf_free(&text);
}

void streams_add_to_plan(struct launch *launch, struct plan *plan)
{
    struct stat status[STDERR_FILENO + 1];
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &status[fd]))
            launch_bypass(launch, REASON_SPECIAL_FILE, "a standard descriptor is closed");
    for (int fd = STDERR_FILENO + 1; plan->unknown_program && fd <= LAST_SHELL_DESCRIPTOR; fd++)
        if (fcntl(fd, F_GETFD) == 0 && !launch->command_line.compiles)
            launch_bypass(launch, REASON_SPECIAL_FILE, "the command may use a further descriptor");
    if (launch->command_line.bypass_detail)
        return;
    if (launch->command_line.reads_input ||
        (plan->unknown_program && !launch->command_line.compiles))
        add_input(launch, plan, &status[STDIN_FILENO]);
    bool out = isatty(STDOUT_FILENO), err = isatty(STDERR_FILENO);
    bool same = status[STDOUT_FILENO].st_rdev == status[STDERR_FILENO].st_rdev;
    if (out && err)
        plan_add_fact(plan, FACT_TERMINAL, same ? "one" : "two");
    else if (out || err)
        plan_add_fact(plan, FACT_TERMINAL, out ? "stdout" : "stderr");
}
