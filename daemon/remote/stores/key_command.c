#include "daemon/remote/stores/key_command.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "daemon/remote/stores/abandon.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST_OUTPUT = 1 << 20,
    LONGEST_COMPLAINT = 300,
    EXIT_POLL_MS = 5
};

enum {
    OUTPUT,
    COMPLAINTS,
    STREAMS
};

struct key_process {
    pid_t pid;
    int pipes[STREAMS]; /* -1 after the end */
    struct buf texts[STREAMS];
};

/* RFC 3339. A time without a zone is taken as UTC. */
static bool parse_time(const char *text, int64_t *ms)
{
    struct tm time = {0}, zone = {0};
    const char *rest = strptime(text, "%Y-%m-%d", &time);
    if (!rest || !*rest || !strchr("Tt ", *rest))
        return false;
    rest = strptime(rest + 1, "%H:%M:%S", &time);
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (rest && *rest)
        rest = strptime(rest, "%z", &zone);
    if (!rest || *rest)
        return false;
    *ms = (timegm(&time) - zone.tm_gmtoff) * INT64_C(1000);
    return true;
}

/* A line break in a value would add a header to each request. */
static bool take_word(const json_t *object, const char *name, bool required, const char **word,
                      struct arena *arena, struct error *error)
{
    const json_t *value = json_object_get(object, name);
    const char *text = json_string_value(value);
    *word = NULL;
    if (!required && (!value || json_is_null(value) || (text && !*text)))
        return true;
    if (!text || !*text)
        return fail(error, ERR_INVALID, "its output lacks the string %s", name);
    for (const char *at = text; *at; at++)
        if (!isprint((unsigned char)*at))
            return fail(error, ERR_INVALID, "its %s is not plain ASCII", name);
    *word = arena_strdup(arena, text);
    return true;
}

static bool take_keys(const json_t *object, struct issued_keys *issued, struct arena *arena,
                      struct error *error)
{
    const char *expiration;
    if (json_number_value(json_object_get(object, "Version")) != 1)
        return fail(error, ERR_INVALID, "its output lacks \"Version\": 1");
    if (!take_word(object, "AccessKeyId", true, &issued->keys.id, arena, error))
        return false;
    if (!take_word(object, "SecretAccessKey", true, &issued->keys.secret, arena, error))
        return false;
    if (!take_word(object, "SessionToken", false, &issued->keys.token, arena, error))
        return false;
    if (!take_word(object, "Expiration", false, &expiration, arena, error))
        return false;
    issued->expires = INT64_MAX;
    if (expiration && !parse_time(expiration, &issued->expires))
        return fail(error, ERR_INVALID, "its Expiration is no time like 2030-01-31T12:00:00Z");
    if (arena->failed)
        return fail_memory(error);
    return true;
}

bool key_command_parse(const char *output, struct issued_keys *issued, struct arena *arena,
                       struct error *error)
{
    json_error_t problem;
    json_t *object = json_loads(output, 0, &problem);
    if (!object)
        return fail(error, ERR_INVALID, "its output is not JSON, in line %d", problem.line);
    bool ok = take_keys(object, issued, arena, error);
    json_decref(object);
    return ok;
}

static bool start(struct key_process *command, char *const *argv, char *const *environment,
                  struct error *error)
{
    int output[2] = {-1, -1}, complaints[2] = {-1, -1};
    if (!pipe2(output, O_CLOEXEC) && !pipe2(complaints, O_CLOEXEC))
        command->pid = process_spawn(
            &(struct spawn_options){.argv = argv,
                                    .environment = environment,
                                    .fds = (int[]){SPAWN_DEV_NULL, output[1], complaints[1]},
                                    .fd_count = 3,
                                    .close_other_fds = true,
                                    .detached = true});
    command->pipes[OUTPUT] = output[0];
    command->pipes[COMPLAINTS] = complaints[0];
    close_fd(&output[1]);
    close_fd(&complaints[1]);
    if (command->pid < 0)
        return fail_errno(error, "start it");
    return true;
}

static bool read_some(int *fd, struct buf *text, struct error *error)
{
    char block[4096];
    ssize_t got = TEMP_FAILURE_RETRY(read(*fd, block, sizeof block));
    if (got > 0)
        buf_add(text, block, got);
    else
        close_fd(fd);
    if (text->failed || text->size > MOST_OUTPUT)
        return fail(error, ERR_LIMIT, "it prints over %d bytes", MOST_OUTPUT);
    return true;
}

/* Ends when the command has exited and its pipes are empty, even if it left a child that has them
 * open, as a command that starts an agent does. */
static bool await(struct key_process *command, struct deadline deadline, int *status,
                  struct error *error)
{
    for (;;) {
        if (command->pid > 0 && waitpid(command->pid, status, WNOHANG) == command->pid)
            command->pid = -1;
        struct pollfd fds[] = {{.fd = command->pipes[OUTPUT], .events = POLLIN},
                               {.fd = command->pipes[COMPLAINTS], .events = POLLIN},
                               {.fd = deadline.cancel, .events = POLLIN}};
        int ready = poll(fds, COUNT(fds), command->pid > 0 ? EXIT_POLL_MS : 0);
        if (!ready && command->pid < 0)
            return true;
        if (fds[STREAMS].revents)
            return fail(error, ERR_CANCELLED, "cancelled");
        if (now_ms() >= deadline.at)
            return fail(error, ERR_TIMEOUT, "it took longer than remote-credentials-timeout");
        for (size_t i = 0; i < STREAMS; i++)
            if (fds[i].revents && !read_some(&command->pipes[i], &command->texts[i], error))
                return false;
    }
}

static bool check_exit(int status, const struct buf *complaints, struct error *error)
{
    if (!status)
        return true;
    if (WIFSIGNALED(status))
        return fail(error, ERR_SYSTEM, "it was ended by signal %d", WTERMSIG(status));
    const char *text = buf_text(complaints), *end = text + strlen(text);
    while (end > text && isspace((unsigned char)end[-1]))
        end--;
    const char *line = end;
    while (line > text && line[-1] != '\n')
        line--;
    int size = end - line < LONGEST_COMPLAINT ? (int)(end - line) : LONGEST_COMPLAINT;
    return fail(error, ERR_SYSTEM, "it exited with status %d%s%.*s", WEXITSTATUS(status),
                size ? ": " : "", size, line);
}

bool key_command_run(char *const *argv, char *const *environment, struct deadline deadline,
                     struct issued_keys *issued, struct arena *arena, struct error *error)
{
    if (!abandon_has_room(error))
        return false;
    struct key_process command = {.pid = -1};
    int status = 0;
    bool ok = start(&command, argv, environment, error);
    if (ok)
        ok = await(&command, deadline, &status, error);
    if (ok)
        ok = check_exit(status, &command.texts[COMPLAINTS], error);
    if (ok)
        ok = key_command_parse(buf_text(&command.texts[OUTPUT]), issued, arena, error);
    if (command.pid > 0)
        abandon_process(command.pid);
    for (size_t i = 0; i < STREAMS; i++) {
        close_fd(&command.pipes[i]);
        buf_free(&command.texts[i]);
    }
    return ok;
}
