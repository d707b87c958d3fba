#include "daemon/remote/stores/key_renewer.h"

#include "base/files.h"
#include "base/text.h"
#include "daemon/core/log.h"
#include "daemon/remote/stores/abandon.h"
#include "daemon/remote/stores/key_command.h"
#include "daemon/remote/stores/wall_time.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#define NEVER INT64_MAX

enum {
    RENEW_AHEAD_MS = 15 * 60 * 1000, /* as AWS's tools do */
    SHORTEST_PAUSE_MS = 1000,
    STOP_WAIT_MS = 1000
};

struct key_renewer {
    struct arena arena;
    struct strings argv, environment;
    int64_t timeout_ms;
    int stop; /* an eventfd, which ends a run */
    pthread_t thread;

    pthread_mutex_t mutex; /* guards the fields below */
    pthread_cond_t changed;
    struct issued_keys issued; /* `expires` is 0 without keys */
    struct arena keys_arena;
    struct error error; /* of the last run */
    uint64_t runs;      /* that have ended */
    int64_t run_at;     /* a time of wall_ms() */
    bool stopping;
};

/* Halving what is left suits keys that live for minutes, a command that gives the same keys again,
 * and one that failed. Without keys, only a request makes the command run. */
int64_t key_renewer_next_run(int64_t expires, int64_t now)
{
    if (expires == NEVER || expires <= now)
        return NEVER;
    int64_t half = (expires - now) / 2;
    if (half > RENEW_AHEAD_MS)
        return expires - RENEW_AHEAD_MS;
    return now + (half > SHORTEST_PAUSE_MS ? half : SHORTEST_PAUSE_MS);
}

static bool run_command(const struct key_renewer *renewer, struct issued_keys *issued,
                        struct arena *arena, struct error *error)
{
    struct deadline deadline = {.at = now_ms() + renewer->timeout_ms, .cancel = renewer->stop};
    if (!key_command_run(renewer->argv.items, renewer->environment.items, deadline, issued, arena,
                         error))
        return false;
    if (issued->expires <= wall_ms())
        return fail(error, ERR_INVALID, "its keys have expired already");
    return true;
}

/* The caller holds the mutex, which is given up while the command runs. */
static void renew(struct key_renewer *renewer)
{
    struct arena arena = {0};
    struct issued_keys issued;
    struct error error;
    pthread_mutex_unlock(&renewer->mutex);
    bool ok = run_command(renewer, &issued, &arena, &error);
    if (!ok)
        error_prefix(&error, "credential_process %s", renewer->argv.items[0]);
    if (!ok && error.code != ERR_CANCELLED)
        log_warning("%s", error.message);
    pthread_mutex_lock(&renewer->mutex);
    if (ok) {
        arena_free(&renewer->keys_arena);
        renewer->keys_arena = arena;
        renewer->issued = issued;
        error_set(&renewer->error, ERR_INVALID, "the keys from credential_process have expired");
    } else {
        arena_free(&arena);
        renewer->error = error;
    }
    renewer->runs++;
    renewer->run_at = key_renewer_next_run(renewer->issued.expires, wall_ms());
    pthread_cond_broadcast(&renewer->changed);
}

static int wait_until(struct key_renewer *renewer, int64_t time)
{
    if (time == NEVER)
        return pthread_cond_wait(&renewer->changed, &renewer->mutex);
    struct timespec until = timespec_of_ms(time);
    return pthread_cond_timedwait(&renewer->changed, &renewer->mutex, &until);
}

static void *keep_renewing(void *data)
{
    struct key_renewer *renewer = data;
    pthread_mutex_lock(&renewer->mutex);
    while (!renewer->stopping) {
        if (wall_ms() >= renewer->run_at)
            renew(renewer);
        else
            wait_until(renewer, renewer->run_at);
    }
    pthread_mutex_unlock(&renewer->mutex);
    return NULL;
}

static void release(struct key_renewer *renewer)
{
    close_fd(&renewer->stop);
    arena_free(&renewer->keys_arena);
    arena_free(&renewer->arena);
    free(renewer);
}

static struct strings copy_strings(struct strings list, struct arena *arena)
{
    struct strings copy = {0};
    for (size_t i = 0; i < list.count; i++)
        strings_add(arena, &copy, list.items[i]);
    return copy;
}

struct key_renewer *key_renewer_start(struct strings argv, struct strings environment,
                                      int64_t timeout_ms, struct error *error)
{
    struct key_renewer *renewer = malloc(sizeof *renewer);
    if (!renewer) {
        *error = out_of_memory;
        return NULL;
    }
    *renewer = (struct key_renewer){.timeout_ms = timeout_ms,
                                    .mutex = PTHREAD_MUTEX_INITIALIZER,
                                    .changed = PTHREAD_COND_INITIALIZER};
    renewer->argv = copy_strings(argv, &renewer->arena);
    renewer->environment = copy_strings(environment, &renewer->arena);
    renewer->stop = eventfd(0, EFD_CLOEXEC);
    int problem = renewer->stop < 0 ? errno : 0;
    if (renewer->arena.failed)
        problem = ENOMEM;
    if (!problem)
        problem = pthread_create(&renewer->thread, NULL, keep_renewing, renewer);
    if (!problem)
        return renewer;
    release(renewer);
    errno = problem;
    error_set_errno(error, "prepare for credential_process");
    return NULL;
}

void key_renewer_free(struct key_renewer *renewer)
{
    if (!renewer)
        return;
    pthread_mutex_lock(&renewer->mutex);
    renewer->stopping = true;
    pthread_cond_broadcast(&renewer->changed);
    pthread_mutex_unlock(&renewer->mutex);
    eventfd_write(renewer->stop, 1);
    if (join_or_abandon(renewer->thread, STOP_WAIT_MS))
        release(renewer);
}

/* The caller holds the mutex. */
static bool await_keys(struct key_renewer *renewer, int64_t deadline, struct error *error)
{
    if (renewer->issued.expires > wall_ms())
        return true;
    uint64_t runs = renewer->runs;
    renewer->run_at = 0;
    pthread_cond_broadcast(&renewer->changed);
    while (renewer->runs == runs) {
        if (!ms_until(deadline))
            return fail(error, ERR_BUSY, "credential_process %s has not answered yet",
                        renewer->argv.items[0]);
        wait_until(renewer, wall_ms() + ms_until(deadline));
    }
    if (renewer->issued.expires > wall_ms())
        return true;
    *error = renewer->error;
    return false;
}

bool key_renewer_get(struct key_renewer *renewer, int64_t deadline, struct s3_keys *keys,
                     struct arena *arena, struct error *error)
{
    pthread_mutex_lock(&renewer->mutex);
    bool ok = await_keys(renewer, deadline, error);
    const struct s3_keys *held = &renewer->issued.keys;
    if (ok)
        *keys = (struct s3_keys){.id = arena_strdup(arena, held->id),
                                 .secret = arena_strdup(arena, held->secret),
                                 .token = held->token ? arena_strdup(arena, held->token) : NULL};
    pthread_mutex_unlock(&renewer->mutex);
    return ok;
}

void key_renewer_reject(struct key_renewer *renewer, const struct s3_keys *keys)
{
    pthread_mutex_lock(&renewer->mutex);
    if (renewer->issued.expires && !strcmp(renewer->issued.keys.id, keys->id))
        renewer->issued.expires = 0;
    pthread_mutex_unlock(&renewer->mutex);
}
