/* The library that `kerncache run` preloads: it takes the place of libc's functions that execute a
 * program. libc's own calls do not come here, so each public name needs a wrapper. system() and
 * popen() need none, as the shell that they start loads the library too.
 *
 * Python calls execv() after vfork(), where nothing may allocate or lock. */
#include "base/preload.h"
#include "base/text.h"
#include "client/preload/child_environment.h"
#include "client/preload/executable.h"
#include "client/preload/redirect.h"
#include "client/preload/shell_variables.h"

#include <alloca.h>
#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))

#pragma weak gnu_get_libc_version /* musl has none */

enum {
    MOST_SETTINGS = 32,
    MOST_SETTING_BYTES = 4096
};

/* The definitions that this library hides: those of libc, or of another preloaded library. */
static struct {
    __typeof__(execve) *execve, *execvpe;
    __typeof__(posix_spawn) *posix_spawn, *posix_spawnp;
} hidden;

static char library[PATH_MAX]; /* empty if the wrappers are to change nothing */

/* Copies, since a program that sets its title overwrites its first environment. */
static char *settings[MOST_SETTINGS + 1], setting_bytes[MOST_SETTING_BYTES];

static void find_hidden(void)
{
    hidden.execve = dlsym(RTLD_NEXT, "execve");
    hidden.execvpe = dlsym(RTLD_NEXT, "execvpe");
    hidden.posix_spawn = dlsym(RTLD_NEXT, "posix_spawn");
    hidden.posix_spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
}

/* In a container whose libc is older than the one that kerncache was built for, it cannot. */
static bool launcher_can_run(void)
{
    const char *dot = gnu_get_libc_version ? strchr(gnu_get_libc_version(), '.') : NULL;
    int minor = 0;
    for (const char *at = dot ? dot + 1 : ""; *at >= '0' && *at <= '9'; at++)
        minor = minor * 10 + (*at - '0');
    return minor >= __GLIBC_MINOR__;
}

static void remember_settings(void)
{
    char **next = settings, *end = setting_bytes;
    for (char **variable = environ; *variable && next < settings + MOST_SETTINGS; variable++) {
        if (!starts_with(*variable, "KERNCACHE_") || starts_with(*variable, SHELL_VARIABLES "=") ||
            strlen(*variable) >= (size_t)(setting_bytes + sizeof setting_bytes - end))
            continue;
        *next++ = end;
        end = stpcpy(end, *variable) + 1;
    }
}

static int exec(const char *file, bool searches, char *const *argv, char *const *environment);

/* A parent without this library starts a compiler uncaught: a static program, a shell that has
 * evaluated `kerncache env`, or a Python that has called kerncache.enable(). Executing it once more
 * catches it. That ends, since a compiler's environment loses the library. */
static void catch_this_process(char *const *argv)
{
    const char *path = (const char *)getauxval(AT_EXECFN);
    bool loader_was_named = !getauxval(AT_BASE);
    if (path && !loader_was_named && executable_is_compiler(path, argv))
        exec(path, false, argv, environ);
}

/* Only glibc passes these arguments, and launcher_can_run() is false with any other libc. */
__attribute__((constructor)) static void start(int argc, char **argv)
{
    (void)argc;
    int saved_errno = errno;
    find_hidden();
    const char *listed = environment_find(environ, "LD_PRELOAD");
    size_t size;
    const char *own = listed ? preload_find_own(listed, &size) : NULL;
    if (own && size < sizeof library && launcher_can_run()) {
        memcpy(library, own, size);
        remember_settings();
        catch_this_process(argv);
    }
    shell_variables_apply();
    errno = saved_errno;
}

static int dispatch(struct execution execution)
{
    if (!hidden.posix_spawnp) /* the call comes from an earlier library's constructor */
        find_hidden();
    return *library ? redirect(execution, library, settings) : execution.perform(&execution);
}

static int perform_exec(const struct execution *execution)
{
    (execution->searches ? hidden.execvpe : hidden.execve)(execution->file, execution->argv,
                                                           execution->environment);
    return errno;
}

static int exec(const char *file, bool searches, char *const *argv, char *const *environment)
{
    errno = dispatch((struct execution){.file = file,
                                        .searches = searches,
                                        .argv = argv,
                                        .environment = environment,
                                        .perform = perform_exec});
    return -1;
}

EXPORTED int execve(const char *path, char *const argv[], char *const envp[])
{
    return exec(path, false, argv, envp);
}

EXPORTED int execv(const char *path, char *const argv[])
{
    return exec(path, false, argv, environ);
}

EXPORTED int execvpe(const char *file, char *const argv[], char *const envp[])
{
    return exec(file, true, argv, envp);
}

EXPORTED int execvp(const char *file, char *const argv[])
{
    return exec(file, true, argv, environ);
}

/* `rest` has the arguments after `first`, a NULL, and with `has_environment` an environment. */
static int exec_listed(const char *file, bool searches, bool has_environment, const char *first,
                       va_list rest)
{
    size_t count = 0;
    va_list counted;
    va_copy(counted, rest);
    for (const char *word = first; word; word = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **argv = alloca((count + 1) * sizeof *argv);
    argv[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        argv[i] = va_arg(rest, char *);
    return exec(file, searches, argv, has_environment ? va_arg(rest, char *const *) : environ);
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): one text defines several */
#define EXEC_LISTED(name, searches, has_environment)                          \
    EXPORTED int name(const char *file, const char *arg, ...)                 \
    {                                                                         \
        va_list rest;                                                         \
        va_start(rest, arg);                                                  \
        int result = exec_listed(file, searches, has_environment, arg, rest); \
        va_end(rest);                                                         \
        return result;                                                        \
    }

EXEC_LISTED(execl, false, false)
EXEC_LISTED(execlp, true, false)
EXEC_LISTED(execle, false, true)

struct spawn_arguments {
    pid_t *pid;
    const posix_spawn_file_actions_t *actions;
    const posix_spawnattr_t *attributes;
};

static int perform_spawn(const struct execution *execution)
{
    const struct spawn_arguments *more = execution->data;
    return (execution->searches ? hidden.posix_spawnp : hidden.posix_spawn)(
        more->pid, execution->file, more->actions, more->attributes, execution->argv,
        execution->environment);
}

#define SPAWN(name, searches_path)                                                                 \
    EXPORTED int name(pid_t *pid, const char *file, const posix_spawn_file_actions_t *actions,     \
                      const posix_spawnattr_t *attributes, char *const argv[], char *const envp[]) \
    {                                                                                              \
        struct spawn_arguments more = {.pid = pid, .actions = actions, .attributes = attributes};  \
        return dispatch((struct execution){.file = file,                                           \
                                           .searches = (searches_path),                            \
                                           .argv = argv,                                           \
                                           .environment = envp,                                    \
                                           .perform = perform_spawn,                               \
                                           .data = &more});                                        \
    }

SPAWN(posix_spawn, false)
SPAWN(posix_spawnp, true)
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

/* ASan's runtime asks for this. The library is left out for a program that needs that runtime, but
 * a static parent cannot do so, and neither can the parent of a script. */
EXPORTED const char *asan_options(void) __asm__("__asan_default_options");
const char *asan_options(void)
{
    return "verify_asan_link_order=0";
}
