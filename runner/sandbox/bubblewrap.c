#include "runner/sandbox/bubblewrap.h"

#include "base/arena.h"
#include "base/files.h"
#include "base/process.h"
#include "base/text.h"
#include "runner/process/process_tree.h"
#include "runner/sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#define ADD(arena, list, ...) add_words(arena, list, (const char *[]){__VA_ARGS__, NULL})
#define READY "\004" /* comes back through `cat` */

enum {
    FILTER_FD = 3
};

/* What the loader and the compilers read outside /usr. The rest of /etc may hold secrets. */
static const char *const system_paths[] = {"/bin",
                                           "/sbin",
                                           "/lib",
                                           "/lib32",
                                           "/lib64",
                                           "/libx32",
                                           "/etc/alternatives",
                                           "/etc/ld.so.cache",
                                           "/etc/ld.so.conf",
                                           "/etc/ld.so.conf.d",
                                           "/etc/ld.so.preload",
                                           "/etc/locale.alias",
                                           "/etc/localtime",
                                           "/etc/nsswitch.conf",
                                           "/etc/passwd",
                                           "/etc/os-release",
                                           "/etc/lsb-release",
                                           "/etc/debian_version",
                                           "/etc/redhat-release"};

static void add_words(struct arena *arena, struct strings *list, const char *const *words)
{
    for (; *words; words++)
        strings_add(arena, list, *words);
}

/* A link stays a link, as the clients that check the manifest will find it. */
static void add_tree(struct arena *arena, struct strings *argv, const char *path)
{
    char target[PATH_MAX];
    ssize_t size = readlink(path, target, sizeof target);
    if (size > 0)
        ADD(arena, argv, "--symlink", arena_strndup(arena, target, size), path);
    else if (errno == EINVAL)
        ADD(arena, argv, "--ro-bind", path, path);
}

static bool is_covered(const char *path, char *const *trees, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (trees[i] != path && path_below(path, trees[i]))
            return true;
    return false;
}

static struct strings arguments(struct arena *arena, char *const *trees, size_t count)
{
    static const char *const devices[] = {"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"};
    static const char *const streams[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    struct strings argv = {0};
    ADD(arena, &argv, "bwrap", "--unshare-user", "--unshare-pid", "--unshare-net", "--unshare-ipc",
        "--unshare-uts", "--die-with-parent", "--info-fd", "4", "--seccomp", "3");
    /* The sandbox ends with `cat`, so no command may tamper with it. As process 1, `cat` takes no
     * signal, and holding a capability that the commands lack closes its memory to them. CAP_LEASE
     * has no other effect here. */
    ADD(arena, &argv, "--as-pid-1", "--cap-add", "CAP_LEASE");
    for (size_t i = 0; i < count; i++)
        if (!is_covered(trees[i], trees, count))
            add_tree(arena, &argv, trees[i]);
    for (size_t i = 0; i < COUNT(system_paths); i++)
        if (!is_covered(system_paths[i], trees, count))
            add_tree(arena, &argv, system_paths[i]);
    /* With --dev, bubblewrap would nest a second user namespace for the sake of terminals. */
    for (size_t i = 0; i < COUNT(devices); i++)
        ADD(arena, &argv, "--dev-bind", devices[i], devices[i]);
    for (size_t i = 0; i < COUNT(streams); i++)
        ADD(arena, &argv, "--symlink", arena_printf(arena, "/proc/self/fd/%zu", i), streams[i]);
    ADD(arena, &argv, "--symlink", "/proc/self/fd", "/dev/fd", "--proc", "/proc", "--dir",
        SANDBOX_HOME, "--tmpfs", SANDBOX_WORK, "--remount-ro", "/", "--chdir", "/", "/bin/cat");
    return argv;
}

/* `socket_fd` becomes bubblewrap's standard streams and its --info-fd. */
static bool spawn(char *const *argv, int socket_fd, int filter, struct error *error)
{
    const int fds[] = {socket_fd, socket_fd, socket_fd, [FILTER_FD] = filter, STDOUT_FILENO};
    pid_t pid = process_spawn(&(struct spawn_options){.argv = argv,
                                                      .environment = (char *[]){NULL},
                                                      .fds = fds,
                                                      .fd_count = COUNT(fds),
                                                      .close_other_fds = true});
    if (pid < 0)
        return fail_errno(error, "start bubblewrap (bwrap)");
    process_tree_spare(pid);
    return true;
}

static bool await_ready(int socket_fd, pid_t *member_pid, struct error *error)
{
    static const char field[] = "\"child-pid\":";
    char output[2048] = "";
    size_t size = 0;
    write_all(socket_fd, READY, 1);
    while (!ends_with(output, READY)) {
        ssize_t got = read(socket_fd, output + size, sizeof output - 1 - size);
        if (got <= 0)
            break;
        size += got;
    }
    const char *pid = strstr(output, field), *message = strstr(output, "bwrap: ");
    if (pid && ends_with(output, READY)) {
        *member_pid = (pid_t)strtol(pid + strlen(field), NULL, 10);
        if (*member_pid)
            return true;
    }
    message = message ? message : "bwrap ended without a word";
    return fail(error, ERR_SYSTEM, "%.*s", (int)strcspn(message, "\n"), message);
}

bool bubblewrap_start(char *const *trees, size_t count, const struct buf *filter, pid_t *member_pid,
                      struct error *error)
{
    struct arena arena = {0};
    struct strings argv = arguments(&arena, trees, count);
    int ends[2] = {-1, -1}, program = memory_file("filter", filter->data, filter->size, error);
    bool ok = program >= 0;
    if (ok && arena.failed)
        ok = fail_memory(error);
    if (ok && lseek(program, 0, SEEK_SET))
        ok = fail_errno(error, "rewind the seccomp filter");
    if (ok && socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        ok = fail_errno(error, "make a socket pair");
    if (ok)
        ok = spawn(argv.items, ends[1], program, error);
    close_fd(&program);
    close_fd(&ends[1]);
    arena_free(&arena);
    if (ok && await_ready(ends[0], member_pid, error))
        return true; /* ends[0] stays open, and so `cat` keeps running */
    close_fd(&ends[0]);
    return false;
}
