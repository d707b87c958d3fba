/* One client's request, from Acquire to its end. Loop thread.
 *
 *             ┌───────────── reject ─────────────┐
 *             ▼                                  │
 *   ──▶ LOOKING ──────── an entry ────────▶ OFFERED ── accept ──▶ ENDED
 *        │ ▲  │                                  ▲
 *        ▼ │  └─ none, after Build ─▶ WAITING ───┘ the job's result
 *       MISSED                         │  ▲
 *                                      ▼  │ publish
 *                                     LEASED            and from each to ENDED */
#ifndef DAEMON_SCHEDULER_REQUEST_H
#define DAEMON_SCHEDULER_REQUEST_H

#include "daemon/history/why.h"
#include "daemon/server/session.h"

/* After this many jobs, a ticket gets a build of its own and asks no remote store: it must end. */
#define MOST_JOINS (2 * MAX_VARIANTS)

enum ticket_state {
    TICKET_LOOKING,
    TICKET_OFFERED,
    TICKET_MISSED,
    TICKET_WAITING,
    TICKET_LEASED,
    TICKET_ENDED
};

/* The pool may read all of it, and sets the fields of the last group. */
struct ticket {
    uint64_t id;
    enum ticket_state state;
    struct session *session; /* NULL once ENDED */
    struct peer peer;
    struct arena arena;
    const Wire__Acquire *acquire;
    const Wire__Build *build; /* NULL until the client has sent it */
    struct digest key;
    size_t callbacks; /* still to come; it is not freed before them */

    struct entry *offered; /* held; NULL for a failure */
    Wire__Candidate__Origin origin;
    uint64_t *rejected;
    size_t rejected_count, joins;
    const char *difference;
    bytes_t variant; /* of the last joined result that it rejected */
    bool noted;      /* as a miss */

    enum build_location site;
    bool solo; /* it needs a build of its own */
    struct job *job;
    int64_t waiting_since;
    struct ticket *prev, *next; /* among the job's waiters */
};

/* For the session. False is a fault of the client's, which ends its connection.
 * ticket_open() moves the arena away, and may end the ticket before it returns. */
bool ticket_open(struct ticket **slot, struct session *session, const Wire__Acquire *acquire,
                 struct arena *arena, struct error *error);
bool ticket_handle(struct ticket *ticket, Wire__Frame *frame, struct error *error);
void ticket_end(struct ticket *ticket);

/* For the pool, which has taken the ticket off its job, or else for ticket_lease(). */
void ticket_offer(struct ticket *ticket, struct entry *entry, Wire__Candidate__Origin origin,
                  const Wire__Publish *report); /* either may be NULL */
void ticket_retry(struct ticket *ticket);
void ticket_fail(struct ticket *ticket, const struct error *error);
void ticket_lease(struct ticket *ticket);
void ticket_tell(struct ticket *ticket, const char *waiting_for);
void ticket_explain_miss(struct ticket *ticket); /* ends one that must not build */

/* For the ticket's own files. */
void ticket_move(struct ticket *ticket, enum ticket_state to);
bool ticket_called_back(struct ticket *ticket); /* false if it has ended meanwhile */
void ticket_drop_offer(struct ticket *ticket);
bool ticket_handle_verdict(struct ticket *ticket, const Wire__Frame *frame, struct error *error);
struct miss ticket_miss(const struct ticket *ticket);

#endif
