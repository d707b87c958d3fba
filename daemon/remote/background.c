#include "daemon/remote/background.h"

#include "daemon/remote/prefetch.h"
#include "daemon/remote/trail.h"
#include "daemon/remote/withdrawals.h"

void background_start(void)
{
    withdrawals_start();
}

void remote_tick(void)
{
    withdrawals_tick();
    prefetch_tick();
    trails_tick();
}

bool remote_is_on(void)
{
    return cluster_current;
}

void background_end(void)
{
    prefetch_end();
    trails_end();
}
