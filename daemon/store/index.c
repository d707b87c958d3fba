#include "daemon/store/index.h"

#include "daemon/core/log.h"
#include "daemon/store/entry_cache.h"
#include "daemon/store/index_file.h"

#include <assert.h>
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <utlist.h>
#include <uv.h>

struct index_change {
    struct digest key;
    struct index_change *next;
};

static struct index_handlers handlers;
static struct db connection;
static struct task *running;

static pthread_t thread;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t submitted = PTHREAD_COND_INITIALIZER;
static struct task *waiting, *finished; /* under the mutex */
static bool closing;                    /* under the mutex */

static uv_async_t wake;
static size_t outstanding;

void index_fail(struct db *db, const struct error *error)
{
    if (db->failure)
        return;
    db->error = *error;
    db_fail(db);
}

void index_fail_memory(struct db *db)
{
    db_out_of_memory(db);
}

void index_changed(struct db *db, const void *key)
{
    struct index_change *change = malloc(sizeof *change);
    if (!change) {
        db_out_of_memory(db);
        return;
    }
    memcpy(&change->key, key, DIGEST_SIZE);
    LL_PREPEND(running->changes, change);
}

static void run_task(struct task *task, struct db *db)
{
    running = task;
    db->failure = 0;
    if ((task->verify || !db->connection) && !index_file_verify(db, &task->reopened)) {
        task->cache_dir_taken = db->error.code == ERR_BUSY;
        db_fail(db);
    } else {
        db_run(db, "BEGIN", "");
        task->run(task, db);
        db_reset(db);
        db_run(db, "COMMIT", "");
    }
    if (!db->failure)
        return;
    struct error *copy = malloc(sizeof *copy);
    if (copy)
        *copy = db->error;
    task->error = copy ? copy : &out_of_memory;
    index_file_recover(db);
}

static void *thread_main(void *unused)
{
    pthread_mutex_lock(&mutex);
    while (waiting || !closing) {
        struct task *task = waiting;
        if (!task) {
            pthread_cond_wait(&submitted, &mutex);
            continue;
        }
        DL_DELETE(waiting, task);
        pthread_mutex_unlock(&mutex);
        run_task(task, &connection);
        pthread_mutex_lock(&mutex);
        DL_APPEND(finished, task);
        uv_async_send(&wake);
    }
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void end_task(struct task *task)
{
    struct index_change *change, *next;
    LL_FOREACH_SAFE (task->changes, change, next) {
        entry_cache_remove(&change->key);
        free(change);
    }
    if (task->reopened)
        handlers.reopened();
    if (task->cache_dir_taken)
        handlers.cache_dir_taken();
    const struct error *error = task->error;
    task->done(task, error);
    if (error != &out_of_memory)
        free((void *)error);
}

static void on_wake(uv_async_t *handle)
{
    pthread_mutex_lock(&mutex);
    struct task *tasks = finished, *task, *next;
    finished = NULL;
    pthread_mutex_unlock(&mutex);
    DL_FOREACH_SAFE (tasks, task, next) {
        end_task(task);
        assert(outstanding > 0);
        outstanding--;
        if (!outstanding)
            uv_unref((uv_handle_t *)handle);
    }
}

void index_submit(struct task *task)
{
    assert(task->run && task->done);
    *task = (struct task){.run = task->run, .done = task->done, .verify = task->verify};
    outstanding++;
    uv_ref((uv_handle_t *)&wake);
    pthread_mutex_lock(&mutex);
    DL_APPEND(waiting, task);
    pthread_mutex_unlock(&mutex);
    pthread_cond_signal(&submitted);
}

bool index_open(const struct index_handlers *given, struct error *error)
{
    handlers = *given;
    if (!index_file_open(&connection)) {
        *error = connection.error;
        return false;
    }
    handlers.load(&connection);
    db_reset(&connection);
    if (connection.failure) {
        log_warning("%s", connection.error.message);
        index_file_recover(&connection);
    }
    int result = -uv_async_init(uv_default_loop(), &wake, on_wake);
    if (!result) {
        uv_unref((uv_handle_t *)&wake);
        result = pthread_create(&thread, NULL, thread_main, NULL);
    }
    errno = result;
    if (result)
        return fail_errno(error, "start the index's thread");
    return true;
}

void index_close(void)
{
    pthread_mutex_lock(&mutex);
    closing = true;
    pthread_cond_signal(&submitted);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, NULL);
    db_close(&connection);
}
