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

void remote_tick(void)
{
}

bool remote_is_on(void)
{
    return false;
}

void remote_entries_add(struct remote_entries *entries, struct remote_entry *remote)
{
    (void)entries, (void)remote;
}

void remote_entries_free(struct remote_entries *entries)
{
    (void)entries;
}

struct remote_entry_summary remote_entry_summarize(const struct remote_entry *remote)
{
    (void)remote;
    return (struct remote_entry_summary){0};
}

bool remote_entry_was_tried(const struct remote_entry *remote, struct remote_tried tried)
{
    (void)remote, (void)tried;
    return true;
}

bool remote_download(struct remote_wait *wait, struct remote_entry *remote)
{
    (void)wait, (void)remote;
    return false;
}

void remote_wait_cancel(struct remote_wait *wait)
{
    (void)wait;
}

void remote_note_request(const struct peer *peer, const struct digest *key,
                         const Wire__Request *request)
{
    (void)peer, (void)key, (void)request;
}

void remote_note_result(const struct peer *peer, const struct entry *entry)
{
    (void)peer, (void)entry;
}

void remote_note_match(const struct peer *peer, const struct remote_entry *remote)
{
    (void)peer, (void)remote;
}

bool remote_withdraw(struct remote_withdrawal *withdrawal, struct error *error)
{
    (void)withdrawal;
    return fail(error, ERR_INVALID, "this kerncached was built without remote stores");
}

const struct remote_entries *remote_found(const struct remote_lookup *lookup)
{
    (void)lookup;
    return NULL;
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
