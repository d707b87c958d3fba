#include "tests/unit/scheduler/fixture.h"

#include "base/files.h"
#include "daemon/core/log.h"
#include "daemon/core/settings.h"
#include "daemon/scheduler/job.h"
#include "daemon/store/cache_dir.h"
#include "daemon/store/store.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

struct arena scratch;
static char folder[] = "/tmp/kerncache-unit-XXXXXX";

void change_setting(char *name, char *value)
{
    char *overrides[] = {"jobs", "1", "min-free", "0", name, value};
    struct error error;
    struct settings chosen;
    cr_assert(settings_read(&chosen, NULL, true, overrides, 3, &error), "%s", error.message);
    settings_use(&chosen);
}

void scheduler_set_up(void)
{
    struct error error;
    signal(SIGPIPE, SIG_IGN);
    log_set_level(LOG_LEVEL_ERROR);
    cr_assert_not_null(mkdtemp(folder));
    change_setting("jobs", "1");
    struct cache_folders folders;
    cr_assert(named_cache_folders(&folders, folder, &error), "%s", error.message);
    cr_assert(cache_dir_open(&folders, &error), "%s", error.message);
    cr_assert(store_open(abort, &error), "%s", error.message);
    cr_assert(jobs_open(&error), "%s", error.message);
}

void scheduler_tear_down(void)
{
    struct error error;
    store_stop();
    store_close();
    remove_tree(folder, &error);
    arena_free(&scratch);
}

void turn_loop(void)
{
    uv_run(uv_default_loop(), UV_RUN_NOWAIT);
    usleep(200);
}

struct peer some_peer(void)
{
    return (struct peer){.scope = SCOPE_OWN, .user = 1, .own = true};
}

Wire__Acquire *group_acquire(char *name)
{
    Wire__Request request = WIRE__REQUEST__INIT;
    request.kind = WIRE__KIND__KIND_GROUP;
    request.name = name;
    Wire__Acquire acquire = WIRE__ACQUIRE__INIT;
    acquire.request = &request;
    acquire.label = name;
    return message_copy(&scratch, &acquire.base);
}

Wire__Publish *one_output(struct descriptors *outputs)
{
    struct error error;
    outputs->count = 1;
    outputs->fds[0] = memory_file("output", "code", 4, &error);
    cr_assert_geq(outputs->fds[0], 0);

    Wire__Output output = WIRE__OUTPUT__INIT;
    output.name = "kernel.bin";
    output.mode = 0644;
    Wire__Product product = WIRE__PRODUCT__INIT;
    product.outputs = (Wire__Output *[]){&output};
    product.n_outputs = 1;
    Wire__Publish publish = WIRE__PUBLISH__INIT;
    publish.product = &product;
    return message_copy(&scratch, &publish.base);
}
