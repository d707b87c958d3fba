#include "client/lib/transport/start.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/text.h"
#include "client/lib/transport/connection.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* Puts `fd` at `target`. Unless `foreground`, the program gets nothing else of ours. */
static bool spawn(char *const *argv, char *const *environment, int fd, int target, bool foreground,
                  pid_t *pid, struct error *error)
{
    int fds[] = {SPAWN_INHERIT, SPAWN_INHERIT, SPAWN_INHERIT, SPAWN_INHERIT};
    for (int standard = 0; !foreground && standard <= STDERR_FILENO; standard++)
        fds[standard] = SPAWN_DEV_NULL;
    fds[target] = fd;
    *pid = process_spawn(&(struct spawn_options){.argv = argv,
                                                 .environment = environment,
                                                 .fds = fds,
                                                 .fd_count = target + 1,
                                                 .close_other_fds = !foreground,
                                                 .detached = !foreground});
    if (*pid < 0)
        return fail_errno(error, "start %s", argv[0]);
    return true;
}

/* Our own environment's entry that chooses the tracer, or NULL. */
static char *tracer_choice(void)
{
    static const char name[] = "KERNCACHE_TRACER=";
    for (char **variable = environ; variable && *variable; variable++)
        if (starts_with(*variable, name))
            return *variable;
    return NULL;
}

bool start_runner(int control, bool foreground, pid_t *pid, struct error *error)
{
    char path[PATH_MAX];
    return installed_path(path, INSTALLED_RUNNER, error) &&
           spawn((char *[]){path, NULL}, (char *[]){tracer_choice(), NULL}, control, 3, foreground,
                 pid, error);
}

static char *config_file(struct arena *arena)
{
    const char *configs = getenv("XDG_CONFIG_HOME"), *parent = getenv("HOME");
    char *path = configs && *configs == '/'
                     ? arena_printf(arena, "%s/kerncache/kerncached.conf", configs)
                     : arena_printf(arena, "%s/.config/kerncache/kerncached.conf",
                                    parent && *parent == '/' ? parent : "");
    return access(path, F_OK) && errno == EACCES ? "/dev/null" : path; /* in another's home */
}

/* Reads what the daemon says until it is ready, or has given up. */
static bool await_daemon(struct connection *report, pid_t pid, struct deadline deadline,
                         struct error *error)
{
    bool listening = true;
    while (listening)
        listening = deadline_wait(deadline, report->channel.fd, POLLIN, error) &&
                    channel_fill(&report->channel, error);
    if (error->code != ERR_DAEMON)
        kill(pid, SIGKILL); /* only the process that waits for the daemon */
    int status = 0;         /* stays so if the host program reaps its children itself */
    process_wait(pid, &status);
    if (error->code != ERR_DAEMON)
        return fail_within(error, "start the daemon");
    if (!status || WEXITSTATUS(status) == EXIT_FOLDER_TAKEN)
        return true;
    const char *said = buf_text(&report->channel.in);
    size_t size = strlen(said) - ends_with(said, "\n");
    const char *line = size ? memrchr(said, '\n', size) : NULL;
    line = line ? line + 1 : said;
    return fail(error, ERR_DAEMON, "the daemon could not start: %.*s", (int)(said + size - line),
                line);
}

bool start_daemon(const char *cache_dir, struct deadline deadline, struct error *error)
{
    struct arena arena = {0};
    char path[PATH_MAX];
    char *argv[] = {path,       "--on-demand",       "--cache-dir", (char *)cache_dir,
                    "--config", config_file(&arena), NULL};
    int other = -1;
    pid_t pid;
    struct connection *report = NULL;
    bool ok = installed_path(path, INSTALLED_DAEMON, error) &&
              (!arena.failed || fail_memory(error)) && (report = connection_new(&other, error)) &&
              spawn(argv, (char *[]){"PATH=/usr/local/bin:/usr/bin:/bin", tracer_choice(), NULL},
                    other, STDERR_FILENO, false, &pid, error);
    close_fd(&other);
    ok = ok && await_daemon(report, pid, deadline, error);
    connection_free(report);
    arena_free(&arena);
    return ok;
}
