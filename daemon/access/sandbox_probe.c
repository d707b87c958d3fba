#include "daemon/access/sandbox_probe.h"

#include "base/clock.h"
#include "base/files.h"
#include "base/paths.h"
#include "base/process.h"
#include "base/text.h"
#include "proto/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PROBE_TIMEOUT_MS = 10 * 1000
};

static bool check_trees(const struct strings *trees, const char *cache_dir, struct error *error)
{
    char cache[PATH_MAX], real[PATH_MAX];
    if (!realpath(cache_dir, cache))
        return fail_errno(error, "%s", cache_dir);
    for (size_t i = 0; i < trees->count; i++) {
        const char *tree = realpath(trees->items[i], real) ? real : trees->items[i];
        if (path_below(cache, tree) || path_below(tree, cache))
            return fail(error, ERR_INVALID, "sandbox-trees: %s would show the cache folder",
                        trees->items[i]);
    }
    if (!trees->count)
        return fail(error, ERR_INVALID, "sandbox-trees is empty");
    return true;
}

static bool read_answer(pid_t runner, int from, struct error *error)
{
    char answer[sizeof error->message] = "";
    struct deadline deadline = {.at = now_ms() + PROBE_TIMEOUT_MS, .cancel = -1};
    bool answered = deadline_wait(deadline, from, POLLIN, error);
    if (answered)
        answered = read(from, answer, sizeof answer - 1) > 0;
    if (!answered)
        kill(runner, SIGKILL);
    int status = -1;
    process_wait(runner, &status);
    answer[strcspn(answer, "\n")] = '\0';
    if (status)
        return fail(error, ERR_SYSTEM, "%s", answered ? answer : "the runner did not answer");
    return true;
}

static bool run_probe(char *const *argv, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return fail_errno(error, "make a pipe");
    const int fds[] = {SPAWN_INHERIT, ends[1]};
    pid_t runner =
        process_spawn(&(struct spawn_options){.argv = argv, .fds = fds, .fd_count = COUNT(fds)});
    close_fd(&ends[1]);
    bool ok;
    if (runner < 0)
        ok = fail_errno(error, "start %s", argv[0]);
    else
        ok = read_answer(runner, ends[0], error);
    close_fd(&ends[0]);
    return ok;
}

bool sandbox_probe(const struct strings *trees, const char *cache_dir, struct error *error)
{
    char runner[PATH_MAX];
    if (!check_trees(trees, cache_dir, error))
        return false;
    if (!installed_path(runner, INSTALLED_RUNNER, error))
        return false;
    struct arena arena = {0};
    struct strings argv = {0};
    strings_add(&arena, &argv, runner);
    strings_add(&arena, &argv, "--probe-sandbox");
    for (size_t i = 0; i < trees->count; i++)
        strings_add(&arena, &argv, trees->items[i]);
    bool ok;
    if (arena.failed)
        ok = fail_memory(error);
    else
        ok = run_probe(argv.items, error);
    arena_free(&arena);
    return ok;
}
