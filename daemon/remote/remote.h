/* What the scheduler asks of remote stores. Loop thread; nothing here waits for the network. */
#ifndef DAEMON_REMOTE_REMOTE_H
#define DAEMON_REMOTE_REMOTE_H

#include "daemon/access/access.h"
#include "daemon/store/entry.h"

/* Follows `settings`, at the start and after each reload. `credentials_text` is the content of the
 * file remote-credentials. */
bool remote_configure(const char *credentials_text, struct error *error);
void remote_switch_off(void); /* until the next remote_configure() */
void remote_stop(void);
void remote_tick(void);
bool remote_is_on(void);

/* ---- Entries that are still in a remote store ---- */

/* One whose signed record has been read. */
struct remote_entry;

/* References to them. Start from `{0}`. */
struct remote_entries {
    struct remote_entry *items[MAX_VARIANTS];
    size_t count;
};

void remote_entries_add(struct remote_entries *entries, struct remote_entry *remote);
void remote_entries_free(struct remote_entries *entries); /* leaves it empty */

struct remote_entry_summary {
    const struct entry *entry; /* without a folder */
    struct digest build;       /* its product_build_digest() */
    struct digest copy;        /* tells it from the same build in another store */
    bool downloaded;           /* a download has ended, well or not */
};

struct remote_entry_summary remote_entry_summarize(const struct remote_entry *remote);

/* The builds that a client has rejected, and the copies whose downloads it has waited for. */
struct remote_tried {
    struct digest *digests;
    size_t count;
};

bool remote_entry_was_tried(const struct remote_entry *remote, struct remote_tried tried);

struct remote_wait {
    void (*done)(struct remote_wait *wait); /* never from within a function of this header */

    /* private */
    struct remote_wait **list, *prev, *next;
};

/* Brings the outputs into the local store, and then calls `wait->done`, also after a failure. False
 * if there is nothing to wait for. */
bool remote_download(struct remote_wait *wait, struct remote_entry *remote);
void remote_wait_cancel(struct remote_wait *wait); /* also one that is over, or never began */

/* What prefetching learns from: each request, the entry that it ends with, and each remote entry
 * whose manifest a client has found to match. */
void remote_note_request(const struct peer *peer, const struct digest *key,
                         const Wire__Request *request);
void remote_note_result(const struct peer *peer, const struct entry *entry);
void remote_note_match(const struct peer *peer, const struct remote_entry *remote);

/* ---- Withdrawing ---- */

struct remote_withdrawal {
    const struct peer *peer;
    bytes_t keys; /* digests */
    void (*done)(struct remote_withdrawal *withdrawal);

    /* For `done`. */
    uint64_t deleted, dropped; /* entries in remote stores, and on this node */
    struct error error;        /* the first failure; its code is 0 without any */
};

/* Withdraws every entry with these keys, for each audience whose scope the peer may change. If it
 * returns true, `withdrawal` must last until its `done`. */
bool remote_withdraw(struct remote_withdrawal *withdrawal, struct error *error);

/* ---- Look-ups ---- */

/* One build's look-up in the remote stores, its cluster lease and its upload. */
struct remote_lookup;

enum remote_answer {
    REMOTE_FOUND,    /* remote_found() has entries with this key */
    REMOTE_NOTHING,  /* the build should get a place in the pool, and then call remote_claim() */
    REMOTE_GO_AHEAD, /* to remote_claim(): this node builds */
    REMOTE_ELSEWHERE /* to remote_claim(): another node builds; FOUND or NOTHING follows */
};

/* The query, and all that it points to, must last until remote_end(). */
struct remote_query {
    const struct digest *key;
    const Wire__Request *request;
    const struct peer *peer;   /* who asked first */
    const char *scope;         /* of the build */
    struct remote_tried tried; /* is not found again */
    bool fetch;                /* look for entries; false if the caller wants a rebuild */
    bool build;                /* a build follows if none is found */
    bool wait;                 /* it may wait for another node's build */

    /* Never called after remote_end(), or from within a function of this header. FOUND is the
     * last answer, and may also come unasked after NOTHING. */
    void (*ready)(void *data, enum remote_answer answer);
    void *data;
};

/* Looks for an entry, and takes no lease. NULL if no remote store is concerned. */
struct remote_lookup *remote_begin(const struct remote_query *query);

const struct remote_entries *remote_found(const struct remote_lookup *lookup); /* until the end */

/* After NOTHING, for a build that can start now: asks for the cluster's lease. False if there is
 * none to ask for, and the build goes ahead at once. Takes NULL. */
bool remote_claim(struct remote_lookup *lookup);

/* For a build that went ahead and is queued again: releases the lease. Takes NULL. */
void remote_yield(struct remote_lookup *lookup);

/* Takes NULL. `built` is the entry that was stored, or NULL; it is held during the call. */
void remote_end(struct remote_lookup *lookup, struct entry *built);

#endif
