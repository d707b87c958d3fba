#include "daemon/scheduler/worker.h"

#include "base/container_of.h"
#include "base/files.h"
#include "base/paths.h"
#include "daemon/core/loop_channel.h"
#include "daemon/scheduler/cgroup.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/memo.h"
#include "proto/request.h"

#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <uv.h>

enum {
    CLEAR_UP_MS = 2000
}; /* that a cancelled runner gets, before it is killed too */

struct worker {
    uv_process_t process;
    uv_timer_t timer;
    uv_work_t clearing;
    struct loop_channel *conn;
    int parts; /* of the process, the timer and the connection, that are still open */
    uint64_t serial, user;
    const struct worker_handlers *handlers; /* NULL once the caller has let go */
    void *data;
};

static char runner[PATH_MAX];

bool worker_find_runner(struct error *error)
{
    return installed_path(runner, INSTALLED_RUNNER, error);
}

static struct path work_parent(const struct worker *worker)
{
    return cache_dir_path("tmp/job-%" PRIu64, worker->serial);
}

static void clear_up(uv_work_t *work)
{
    struct worker *worker = container_of(work, struct worker, clearing);
    struct error ignored;
    cgroup_remove(worker->serial);
    remove_tree(work_parent(worker).text, &ignored);
}

static void after_clearing(uv_work_t *work, int status)
{
    (void)status;
    free(container_of(work, struct worker, clearing));
}

static void close_part(struct worker *worker)
{
    if (--worker->parts == 0)
        uv_queue_work(uv_default_loop(), &worker->clearing, clear_up, after_clearing);
}

static void on_handle_closed(uv_handle_t *handle)
{
    close_part(handle->data);
}

static void close_handles(struct worker *worker)
{
    uv_close((uv_handle_t *)&worker->process, on_handle_closed);
    uv_close((uv_handle_t *)&worker->timer, on_handle_closed);
}

static void on_runner_exit(uv_process_t *process, int64_t status, int signal)
{
    (void)status, (void)signal;
    kill(-process->pid, SIGKILL); /* if the runner was killed, its compilers are still there */
    close_handles(process->data);
}

static void on_overdue(uv_timer_t *timer)
{
    struct worker *worker = timer->data;
    kill(-worker->process.pid, SIGKILL);
}

/* Returns the handlers, which the caller may then call one last time. */
static const struct worker_handlers *let_go(struct worker *worker)
{
    const struct worker_handlers *handlers = worker->handlers;
    worker->handlers = NULL;
    if (worker->conn)
        loop_channel_close(worker->conn);
    if (!uv_is_closing((uv_handle_t *)&worker->timer))
        uv_timer_start(&worker->timer, on_overdue, CLEAR_UP_MS, 0);
    return handlers;
}

void worker_cancel(struct worker *worker)
{
    if (worker)
        let_go(worker);
}

static void on_frame(void *data, Wire__Frame *frame, struct arena *arena)
{
    struct worker *worker = data;
    struct error error;
    struct descriptors outputs = {0};
    if (frame->body_case == WIRE__FRAME__BODY_HEARTBEAT) {
        worker->handlers->heartbeat(worker->data, frame->heartbeat->memory);
    } else if (frame->body_case == WIRE__FRAME__BODY_STAMP_QUERY) {
        Wire__StampReply reply = memo_answer(worker->user, frame->stamp_query, arena);
        loop_channel_send(worker->conn, &reply.base, NULL);
    } else if (frame->body_case != WIRE__FRAME__BODY_PUBLISH) {
        if (frame->body_case == WIRE__FRAME__BODY_ERROR)
            fail_as_told(&error, frame->error);
        else
            error_set(&error, ERR_PROTOCOL, "the runner sent %s", frame_name(frame));
        let_go(worker)->failed(worker->data, &error);
    } else if (product_check(frame->publish->product, &error) &&
               loop_channel_take_descriptors(worker->conn, frame->publish->product->n_outputs,
                                             &outputs, &error)) {
        memo_learn(worker->user, frame->publish->learned);
        let_go(worker)->published(worker->data, frame->publish, &outputs);
        descriptors_close(&outputs);
    } else {
        let_go(worker)->failed(worker->data, &error);
    }
}

static void on_conn_closed(void *data)
{
    struct worker *worker = data;
    worker->conn = NULL;
    if (worker->handlers)
        let_go(worker)->failed(worker->data,
                               &(struct error){ERR_SYSTEM, .message = "the runner was killed"});
    close_part(worker);
}

static bool spawn(struct worker *worker, int control, struct error *error)
{
    uv_stdio_container_t stdio[] = {{UV_IGNORE},
                                    {UV_IGNORE},
                                    {UV_INHERIT_FD, .data.fd = 2},
                                    {UV_INHERIT_FD, .data.fd = control}};
    uv_process_options_t options = {.exit_cb = on_runner_exit,
                                    .file = runner,
                                    .args = (char *[]){runner, NULL},
                                    .flags = UV_PROCESS_DETACHED,
                                    .stdio_count = 4,
                                    .stdio = stdio};
    uv_timer_init(uv_default_loop(), &worker->timer);
    errno = -uv_spawn(uv_default_loop(), &worker->process, &options);
    worker->process.data = worker->timer.data = worker;
    worker->parts = 2;
    if (!errno)
        return true;
    error_set_errno(error, "start %s", runner);
    close_handles(worker);
    return false;
}

struct worker *worker_start(Wire__Run *run, uint64_t user, uint64_t memory_limit,
                            const struct worker_handlers *handlers, void *data, struct error *error)
{
    static const struct loop_channel_handlers loop_channel_handlers = {on_frame, on_conn_closed};
    static uint64_t serial;
    int ends[2];
    struct worker *worker = calloc(1, sizeof *worker);
    if (!worker || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
        error_set_errno(error, "start a runner");
        free(worker);
        return NULL;
    }
    worker->serial = ++serial;
    worker->user = user;
    bool spawned = spawn(worker, ends[1], error);
    close_fd(&ends[1]);
    if (!spawned) {
        close_fd(&ends[0]);
        return NULL;
    }
    if (!(worker->conn = loop_channel_open(ends[0], &loop_channel_handlers, worker))) {
        *error = out_of_memory;
        return NULL;
    }
    worker->parts++;
    worker->handlers = handlers;
    worker->data = data;
    cgroup_enter(worker->serial, worker->process.pid, memory_limit);
    struct path parent = work_parent(worker);
    run->work_parent = parent.text;
    loop_channel_send(worker->conn, &run->base, NULL);
    run->work_parent = NULL;
    return worker;
}
