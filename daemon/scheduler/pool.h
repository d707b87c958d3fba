/* The pool's accounts: what each build is expected to need, and what the running ones show of
 * themselves and of the builds like them. The queue decides by these figures. Loop thread. */
#ifndef DAEMON_SCHEDULER_POOL_H
#define DAEMON_SCHEDULER_POOL_H

#include "daemon/scheduler/queue.h"

void pool_open(void);
struct queue_limits pool_limits(void);
size_t pool_waiting_count(void);
void pool_tick(void);

/* One job's claim to a place. */
struct ticket;

/* `program` must outlast the ticket. `owner` is what the pool returns to name the job. NULL if
 * memory ran out. */
struct ticket *ticket_new(uint64_t user, const char *scope, const char *program, const char *label,
                          void *owner);
void ticket_free(struct ticket *ticket); /* takes NULL; the ticket must be withdrawn */

bool ticket_enqueue(struct ticket *ticket, enum queue_end end); /* false if memory ran out */
void ticket_withdraw(struct ticket *ticket);                    /* in any state */

/* Gives a place to the ticket whose turn it is, and returns its owner; or NULL. */
void *pool_admit(void);

/* A ticket with a place can lend it to one waiting ticket at a time. */
bool ticket_can_lend(const struct ticket *ticket);
void ticket_lend(struct ticket *lender, struct ticket *borrower);

/* For a ticket with a place. The daemon can stop a `stoppable` build and run it again. */
void ticket_note_start(struct ticket *ticket, bool stoppable);
void ticket_note_memory(struct ticket *ticket, uint64_t memory);
void ticket_note_end(struct ticket *ticket, uint64_t peak, bool succeeded);

/* From here on the build runs alone. False if it did so already. */
bool ticket_isolate(struct ticket *ticket);

/* In use, or expected while the ticket waits. */
uint64_t ticket_memory(const struct ticket *ticket);

/* If the builds use more than the budget, the owner of the one to stop and queue again, whose
 * estimate this raises; else NULL. */
void *pool_find_excess(void);

#endif
