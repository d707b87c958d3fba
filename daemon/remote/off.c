/* For a daemon that is built without remote stores. It still takes bundles. */
#include "daemon/core/settings.h"
#include "daemon/remote/remote.h"

bool remote_configure(const char *credentials_text, struct error *error)
{
    (void)credentials_text;
    if (settings->remote.count)
        return fail(error, ERR_INVALID,
                    "remote: this kerncached was built without libcurl and hiredis");
    return true;
}

void remote_switch_off(void)
{
}

void remote_stop(void)
{
}

struct remote_lookup *remote_begin(const struct remote_query *query)
{
    (void)query;
    return NULL;
}

bool remote_claim(struct remote_lookup *lookup)
{
    (void)lookup;
    return false;
}

void remote_yield(struct remote_lookup *lookup)
{
    (void)lookup;
}

void remote_end(struct remote_lookup *lookup, struct entry *built)
{
    (void)lookup, (void)built;
}
