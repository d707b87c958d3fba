#include "daemon/remote/stores/probe.h"

#include "base/clock.h"
#include "base/digest.h"
#include "daemon/remote/stores/redis.h"

#include <stdio.h>

enum {
    LEASE_MS = 60 * 1000
};

struct probe {
    struct remote_store *store;
    struct remote_request request;
    struct buf reply;
    struct object_name name;
};

/* The object's name is also its content, and a lease's token. */
static bool send_probe(struct probe *probe, int kind, struct error *error)
{
    probe->request =
        (struct remote_request){.kind = kind,
                                .name = probe->name,
                                .body = bytes_of(probe->name.text, strlen(probe->name.text)),
                                .lifetime = LEASE_MS,
                                .reply = &probe->reply};
    if (remote_store_try(probe->store, &probe->request))
        return true;
    *error = probe->request.error;
    return false;
}

static void name_anew(struct probe *probe)
{
    struct digest random;
    randombytes_buf(&random, sizeof random);
    snprintf(probe->name.text, sizeof probe->name.text, "doctor.%s.probe",
             hex(&random, sizeof random).text);
}

static bool try_reading(struct probe *probe, struct error *error)
{
    if (!send_probe(probe, REMOTE_GET, error))
        return false;
    if (probe->request.found)
        return fail(error, ERR_PROTOCOL, "it answers with content for a name that does not exist");
    return true;
}

static bool try_writing(struct probe *probe, struct error *error)
{
    if (!send_probe(probe, REMOTE_PUT, error))
        return false;
    if (!send_probe(probe, REMOTE_GET, error))
        return false;
    if (!probe->request.found || strcmp(buf_text(&probe->reply), probe->name.text) != 0)
        return fail(error, ERR_PROTOCOL, "it takes an object, but does not give it back");
    return true;
}

static bool try_leasing(struct probe *probe, struct error *error)
{
    name_anew(probe);
    if (!send_probe(probe, REMOTE_LEASE, error))
        return fail_within(error, "take a lease");
    if (!send_probe(probe, REMOTE_RENEW, error))
        return fail_within(error, "renew a lease");
    if (!send_probe(probe, REMOTE_RELEASE, error))
        return fail_within(error, "release a lease");
    if (!redis_try_listening(probe->store, error))
        return fail_within(error, "subscribe to releases");
    return true;
}

void probe_store(struct remote_store *store, bool writable, bool leases,
                 struct probe_result *result)
{
    struct probe probe = {.store = store};
    *result = (struct probe_result){0};
    name_anew(&probe);
    int64_t start = clock_ns(CLOCK_MONOTONIC);
    bool ok = try_reading(&probe, &result->read);
    result->read_us = (clock_ns(CLOCK_MONOTONIC) - start) / 1000;
    if (ok && writable) {
        ok = try_writing(&probe, &result->write);
        if (ok)
            send_probe(&probe, REMOTE_DELETE, &result->delete);
        if (ok && leases)
            try_leasing(&probe, &result->lease);
    }
    if (ok)
        remote_store_end_backoff(store);
    buf_free(&probe.reply);
}
