/* For a daemon that is built without remote stores. It still takes bundles. */
#include "daemon/admin/transfer.h"
#include "daemon/core/settings.h"
#include "daemon/remote/remote.h"
#include "daemon/store/trust.h"

bool remote_configure(struct error *error)
{
    return trust_configure(error) &&
           (!settings->remote.count ||
            fail(error, ERR_INVALID,
                 "remote: this kerncached was built without libcurl and hiredis"));
}

void remote_stop(void)
{
    transfers_stop();
}

struct remote_lookup *remote_begin(const struct remote_query *query)
{
    (void)query;
    return NULL;
}

void remote_end(struct remote_lookup *claim, struct entry *built)
{
    (void)claim, (void)built;
}
