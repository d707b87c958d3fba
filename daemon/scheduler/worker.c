#include "daemon/scheduler/worker.h"

#include "base/container_of.h"
#include "base/files.h"
#include "base/paths.h"
#include "daemon/core/loop_channel.h"
#include "daemon/scheduler/cgroup.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/memo.h"
#include "proto/request.h"

#include <assert.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <uv.h>

enum {
    /* A cancelled runner gets this long to end its build, and is then killed. */
    CLEAR_UP_MS = 2000
};

struct worker {
    uv_process_t process;
    uv_timer_t timer;
    uv_work_t clearing;
    struct loop_channel *channel;
    int open_handles; /* of `process`, `timer` and `channel` */
    uint64_t serial, user;
    const struct worker_handlers *handlers; /* NULL after detach() */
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

static void note_handle_closed(struct worker *worker)
{
    assert(worker->open_handles > 0);
    worker->open_handles--;
    if (!worker->open_handles)
        uv_queue_work(uv_default_loop(), &worker->clearing, clear_up, after_clearing);
}

static void on_handle_closed(uv_handle_t *handle)
{
    note_handle_closed(handle->data);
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

/* Tells the runner to end, by closing its channel. Returns the handlers for one last call. */
static const struct worker_handlers *detach(struct worker *worker)
{
    const struct worker_handlers *handlers = worker->handlers;
    worker->handlers = NULL;
    if (worker->channel)
        loop_channel_close(worker->channel);
    if (!uv_is_closing((uv_handle_t *)&worker->timer))
        uv_timer_start(&worker->timer, on_overdue, CLEAR_UP_MS, 0);
    return handlers;
}

uint32_t worker_pid(const struct worker *worker)
{
    return worker->process.pid;
}

void worker_cancel(struct worker *worker)
{
    if (worker)
        detach(worker);
}

static void report_failure(struct worker *worker, const struct error *error)
{
    detach(worker)->failed(worker->data, error);
}

static bool report_result(struct worker *worker, Wire__Publish *publish, struct error *error)
{
    struct descriptors outputs = {0};
    if (!product_check(publish->product, error))
        return false;
    if (!loop_channel_take_descriptors(worker->channel, publish->product->n_outputs, &outputs,
                                       error))
        return false;
    memo_learn(worker->user, publish->learned);
    detach(worker)->published(worker->data, publish, &outputs);
    descriptors_close(&outputs);
    return true;
}

static bool handle_frame(struct worker *worker, Wire__Frame *frame, struct arena *arena,
                         struct error *error)
{
    switch (frame->body_case) {
    case WIRE__FRAME__BODY_HEARTBEAT:
        worker->handlers->heartbeat(worker->data, frame->heartbeat->memory);
        return true;
    case WIRE__FRAME__BODY_STAMP_QUERY: {
        Wire__StampReply reply = memo_answer(worker->user, frame->stamp_query, arena);
        loop_channel_send(worker->channel, &reply.base, NULL);
        return true;
    }
    case WIRE__FRAME__BODY_PUBLISH:
        return report_result(worker, frame->publish, error);
    case WIRE__FRAME__BODY_ERROR:
        return fail_as_told(error, frame->error);
    default:
        return fail(error, ERR_PROTOCOL, "the runner sent %s", frame_name(frame));
    }
}

static void on_frame(void *data, Wire__Frame *frame, struct arena *arena)
{
    struct worker *worker = data;
    struct error error;
    assert(worker->handlers);
    if (!handle_frame(worker, frame, arena, &error))
        report_failure(worker, &error);
}

static void on_channel_closed(void *data)
{
    struct worker *worker = data;
    worker->channel = NULL;
    if (worker->handlers)
        report_failure(worker,
                       &(struct error){.code = ERR_SYSTEM, .message = "the runner was killed"});
    note_handle_closed(worker);
}

static bool spawn_runner(struct worker *worker, int control, struct error *error)
{
    uv_stdio_container_t stdio[] = {{.flags = UV_IGNORE},
                                    {.flags = UV_IGNORE},
                                    {.flags = UV_INHERIT_FD, .data.fd = STDERR_FILENO},
                                    {.flags = UV_INHERIT_FD, .data.fd = control}};
    uv_process_options_t options = {.exit_cb = on_runner_exit,
                                    .file = runner,
                                    .args = (char *[]){runner, NULL},
                                    .flags = UV_PROCESS_DETACHED,
                                    .stdio_count = 4,
                                    .stdio = stdio};
    uv_timer_init(uv_default_loop(), &worker->timer);
    errno = -uv_spawn(uv_default_loop(), &worker->process, &options);
    worker->process.data = worker->timer.data = worker;
    worker->open_handles = 2;
    if (!errno)
        return true;
    error_set_errno(error, "start %s", runner);
    close_handles(worker);
    return false;
}

struct worker *worker_start(Wire__Run *run, uint64_t user, uint64_t memory_limit,
                            const struct worker_handlers *handlers, void *data, struct error *error)
{
    static const struct loop_channel_handlers channel_handlers = {.frame = on_frame,
                                                                  .closed = on_channel_closed};
    static uint64_t serial;
    int ends[2];
    struct worker *worker = calloc(1, sizeof *worker);
    if (!worker) {
        *error = out_of_memory;
        return NULL;
    }
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
        error_set_errno(error, "start a runner");
        free(worker);
        return NULL;
    }
    worker->serial = ++serial;
    worker->user = user;
    bool spawned = spawn_runner(worker, ends[1], error);
    close_fd(&ends[1]);
    if (!spawned) {
        close_fd(&ends[0]);
        return NULL;
    }
    worker->channel = loop_channel_open(ends[0], &channel_handlers, worker);
    if (!worker->channel) {
        *error = out_of_memory;
        return NULL;
    }
    worker->open_handles++;
    worker->handlers = handlers;
    worker->data = data;
    cgroup_enter(worker->serial, worker->process.pid, memory_limit);
    struct path parent = work_parent(worker);
    run->work_parent = parent.text;
    loop_channel_send(worker->channel, &run->base, NULL);
    run->work_parent = NULL;
    return worker;
}
