#include "client/lib/transport/start.h"

#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/text.h"
#include "client/lib/transport/connection.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static atomic_bool daemon_started;

/* Puts `fd` at `target`. Unless `foreground`, the program gets no other descriptor of this process.
 */
static bool spawn(char *const *argv, char *const *environment, int fd, int target, bool foreground,
                  pid_t *pid, struct error *error)
{
    int *fds = calloc(target + 1, sizeof *fds);
    if (!fds)
        return fail_memory(error);
    for (int i = 0; i < target; i++)
        fds[i] = !foreground && i <= STDERR_FILENO ? SPAWN_DEV_NULL : SPAWN_INHERIT;
    fds[target] = fd;
    *pid = process_spawn(&(struct spawn_options){.argv = argv,
                                                 .environment = environment,
                                                 .fds = fds,
                                                 .fd_count = target + 1,
                                                 .close_other_fds = !foreground,
                                                 .detached = !foreground});
    if (*pid < 0)
        error_set_errno(error, "start %s", argv[0]);
    free(fds);
    return *pid >= 0;
}

/* The environment's KERNCACHE_TRACER=VALUE, or NULL. */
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
    if (!installed_path(path, INSTALLED_RUNNER, error))
        return false;
    /* A command in the foreground inherits the caller's descriptor 3, as make's job server is. */
    int target = foreground && fcntl(3, F_GETFD) == 0 ? control : 3;
    char number[sizeof "2147483647"];
    snprintf(number, sizeof number, "%d", target);
    char *argv[] = {path, target == 3 ? NULL : "--control", number, NULL};
    return spawn(argv, (char *[]){tracer_choice(), NULL}, control, target, foreground, pid, error);
}

static char *config_file(struct arena *arena)
{
    const char *configs = getenv("XDG_CONFIG_HOME"), *home = getenv("HOME");
    char *path = configs && *configs == '/'
                     ? arena_printf(arena, "%s/kerncache/kerncached.conf", configs)
                     : arena_printf(arena, "%s/.config/kerncache/kerncached.conf",
                                    home && *home == '/' ? home : "");
    return access(path, F_OK) && errno == EACCES ? "/dev/null" : path; /* $HOME is another user's */
}

/* HOME is where the daemon finds the user's credentials for remote stores. */
static char **daemon_environment(struct arena *arena)
{
    struct strings variables = {0};
    const char *home = getenv("HOME");
    strings_add(arena, &variables, "PATH=/usr/local/bin:/usr/bin:/bin");
    if (home && *home == '/')
        strings_add(arena, &variables, arena_printf(arena, "HOME=%s", home));
    if (tracer_choice())
        strings_add(arena, &variables, tracer_choice());
    return variables.items;
}

/* Reads the daemon's standard error, which closes once the daemon listens or has failed. */
static bool await_daemon(struct connection *daemon_stderr, pid_t pid, struct deadline deadline,
                         struct error *error)
{
    while (deadline_wait(deadline, daemon_stderr->channel.fd, POLLIN, error))
        if (!channel_fill(&daemon_stderr->channel, error))
            break;
    if (error->code != ERR_DAEMON)
        kill(pid, SIGKILL); /* only the process that waits for the daemon */
    int status = 0;         /* stays so if the host program reaps its children itself */
    process_wait(pid, &status);
    if (error->code != ERR_DAEMON)
        return fail_within(error, "start the daemon");
    if (!status)
        daemon_started = true;
    if (!status || WEXITSTATUS(status) == EXIT_FOLDER_TAKEN)
        return true;
    const char *output = buf_text(&daemon_stderr->channel.in);
    size_t size = strlen(output) - ends_with(output, "\n");
    const char *line = size ? memrchr(output, '\n', size) : NULL;
    line = line ? line + 1 : output;
    return fail(error, ERR_DAEMON, "the daemon could not start: %.*s", (int)(output + size - line),
                line);
}

bool start_daemon_has_succeeded(void)
{
    return daemon_started;
}

bool start_daemon(const char *cache_dir, const char *node_folder, struct deadline deadline,
                  struct error *error)
{
    struct arena arena = {0};
    char path[PATH_MAX];
    char *argv[] = {path,       "--on-demand",       "--cache-dir",   (char *)cache_dir,
                    "--config", config_file(&arena), "--node-folder", (char *)node_folder,
                    NULL};
    int other = -1;
    pid_t pid;
    char *const *environment = daemon_environment(&arena);
    bool ok = installed_path(path, INSTALLED_DAEMON, error);
    if (ok && arena.failed)
        ok = fail_memory(error);
    struct connection *daemon_stderr = ok ? connection_new(&other, error) : NULL;
    ok = daemon_stderr != NULL;
    if (ok)
        ok = spawn(argv, environment, other, STDERR_FILENO, false, &pid, error);
    close_fd(&other);
    if (ok)
        ok = await_daemon(daemon_stderr, pid, deadline, error);
    connection_free(daemon_stderr);
    arena_free(&arena);
    return ok;
}
