/* For a daemon that is built without remote stores: each node keeps its entries to itself. */
#include "daemon/home/home.h"

void home_folder_open(struct home_folder *home)
{
    *home = (struct home_folder){0};
}

void home_open(void (*reload)(void), const char *service_folder)
{
    (void)reload, (void)service_folder;
}

void home_use(const struct home_folder *folder)
{
    (void)folder;
}

const struct home_folder *home_in_use(void)
{
    static const struct home_folder none;
    return &none;
}

void home_tick(void)
{
}

void home_stop(void)
{
}

void home_collect(home_done_fn *done, void *data)
{
    done(data, NULL);
}

void home_share_since(int64_t since_ms)
{
    (void)since_ms;
}

void home_delete(const struct digest *keys, size_t count, home_done_fn *done, void *data)
{
    (void)keys, (void)count;
    done(data, NULL);
}
