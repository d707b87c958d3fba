#include "client/lib/api/lease.h"

#include "base/clock.h"
#include "base/file_info.h"
#include "base/files.h"
#include "base/text.h"
#include "client/lib/api/record.h"
#include "client/lib/transport/activity.h"
#include "client/lib/transport/thread.h"

#include <fcntl.h>

enum {
    PUBLISH_MS = 5 * 60 * 1000
};

struct lease {
    kc_client *client;
    struct connection *connection; /* NULL if the cache is switched off */
    struct thread heartbeat_thread;
    uint32_t heartbeat_ms;
    struct activity_meter meter; /* the heartbeat thread's, while that runs */
    int64_t since;
    Wire__Product product;
    struct descriptors files;
    struct error error; /* of the first file that could not be added */
};

static void *send_heartbeats(void *data)
{
    struct lease *lease = data;
    Wire__Heartbeat heartbeat = WIRE__HEARTBEAT__INIT;
    struct error error;
    struct deadline deadline = {.cancel = lease->heartbeat_thread.cancel};
    for (;;) {
        deadline.at = now_ms() + lease->heartbeat_ms;
        deadline_wait(deadline, -1, 0, &error);
        if (error.code != ERR_TIMEOUT)
            return NULL;
        activity_sample(&lease->meter, &heartbeat);
        deadline.at = INT64_MAX;
        if (!connection_send(lease->connection, &heartbeat.base, NULL, deadline, &error))
            return NULL;
    }
}

static void drop_lease(kc_result *result, bool failed);

bool lease_begin(struct exchange *exchange, uint32_t heartbeat_ms, struct error *error)
{
    kc_result *result = exchange->result;
    struct lease *lease = arena_alloc(&result->arena, sizeof *lease);
    if (!lease)
        return fail_memory(error);
    *lease = (struct lease){.connection = exchange->connection,
                            .heartbeat_ms = heartbeat_ms ? heartbeat_ms : 1,
                            .meter = activity_begin(exchange->plan->thread),
                            .since = now_ms(),
                            .product = WIRE__PRODUCT__INIT};
    if (lease->connection && !thread_start(&lease->heartbeat_thread, send_heartbeats, lease, error))
        return false;
    lease->client = client_ref(exchange->client);
    exchange->connection = NULL;
    result->lease = lease;
    result->drop_lease = drop_lease;
    result->outcome = KC_LEASED;
    return true;
}

static struct lease *lease_of(kc_result *result)
{
    if (result && !result->lease && !result->error.code)
        error_set(&result->error, ERR_INVALID, "the result is not a lease, or has been ended");
    return result ? result->lease : NULL;
}

/* Takes the descriptor, which is -1 if `error` is set. */
static kc_status add_file(kc_result *result, const char *name, int fd, uint32_t mode,
                          struct error *error)
{
    struct lease *lease = result->lease;
    Wire__Product *product = &lease->product;
    Wire__Output *output = arena_raw(&result->arena, sizeof *output);
    if (fd >= 0 && output) {
        wire__output__init(output);
        output->name = arena_strdup(&result->arena, name ? name : "");
        output->mode = mode;
        ARENA_PUSH(&result->arena, product->outputs, product->n_outputs, output);
    }
    if (fd >= 0 && result->arena.failed) {
        *error = out_of_memory;
    } else if (fd >= 0 && outputs_check(product, error)) {
        lease->files.fds[lease->files.count++] = fd;
        return KC_OK;
    }
    close_fd(&fd);
    product->n_outputs = lease->files.count;
    if (!lease->error.code)
        lease->error = *error;
    result->error = *error;
    return kc_result_status(result);
}

kc_status kc_lease_add(kc_result *lease, const char *name, const void *data, size_t size)
{
    struct error error;
    if (!lease_of(lease))
        return kc_result_status(lease);
    return add_file(lease, name, memory_file(name ? name : "", data, size, &error), 0644, &error);
}

kc_status kc_lease_add_file(kc_result *lease, const char *name, const char *path)
{
    struct error error;
    if (!lease_of(lease))
        return kc_result_status(lease);
    int fd = open_to_hash(path);
    struct file_info info = fd < 0 ? (struct file_info){0} : file_stat(fd, "", AT_EMPTY_PATH);
    if (fd < 0) {
        error_set_errno(&error, "open %s", path);
    } else if (info.type != FILE_TYPE_REGULAR) {
        error_set(&error, ERR_INVALID, "%s is not a regular file", path);
        close_fd(&fd);
    }
    return add_file(lease, name, fd, info.executable ? 0755 : 0644, &error);
}

static struct lease *take_lease(kc_result *result)
{
    struct lease *lease = result->lease;
    result->lease = NULL;
    if (lease->connection)
        thread_stop(&lease->heartbeat_thread, true);
    return lease;
}

static void end_lease(kc_result *result, struct lease *lease)
{
    result->connection = result->hold ? lease->connection : NULL;
    if (lease->connection)
        client_put(lease->client, lease->connection, result->connection);
    descriptors_close(&lease->files);
    kc_client_free(lease->client);
    record_end(result, NULL);
}

/* Gives up the result's lease, if it has one. */
static void drop_lease(kc_result *result, bool failed)
{
    if (!result->lease)
        return;
    struct lease *lease = take_lease(result);
    Wire__Abandon abandon = WIRE__ABANDON__INIT;
    abandon.failed = failed;
    struct error ignored;
    if (lease->connection) {
        connection_send(lease->connection, &abandon.base, NULL,
                        (struct deadline){.at = now_ms(), .cancel = -1}, &ignored);
        lease->connection->broken = true; /* the daemon may have ended the lease and said so */
    }
    result->outcome = KC_FAILED;
    end_lease(result, lease);
}

void kc_lease_fail(kc_result *lease)
{
    if (lease)
        drop_lease(lease, true);
}

kc_status kc_lease_publish(kc_result *lease)
{
    if (!lease_of(lease))
        return kc_result_status(lease);
    if (lease->lease->error.code) { /* a group is whole or absent */
        lease->error = lease->lease->error;
        drop_lease(lease, true);
        return kc_result_status(lease);
    }
    struct lease *held = take_lease(lease);
    held->product.cost_ms = now_ms() - held->since;
    held->product.peak_memory = held->meter.peak_memory;
    Wire__Publish publish = WIRE__PUBLISH__INIT;
    publish.product = &held->product;
    struct plan empty_plan = {0};
    struct exchange exchange = {.client = held->client,
                                .plan = &empty_plan,
                                .deadline = {.at = now_ms() + PUBLISH_MS, .cancel = -1},
                                .result = lease,
                                .connection = held->connection};
    if (!exchange_publish(&exchange, &publish, &held->files)) {
        held->connection->broken = true;
        lease->outcome = KC_FAILED;
        error_set(&lease->error, ERR_SYSTEM, "the daemon lost what was published");
    }
    end_lease(lease, held);
    return kc_result_status(lease);
}
