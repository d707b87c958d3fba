/* For a daemon that is built without remote stores. */
#include "daemon/remote/remote.h"

bool remote_configure(struct error *error)
{
    (void)error;
    return true;
}

void remote_stop(void)
{
}

struct remote_claim *remote_begin(const struct remote_query *query)
{
    (void)query;
    return NULL;
}

void remote_end(struct remote_claim *claim, struct entry *built)
{
    (void)claim, (void)built;
}
