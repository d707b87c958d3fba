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
struct admission;

/* `program` must outlast the admission. `owner` is what the pool returns to name the job. NULL if
 * memory ran out. */
struct admission *admission_new(uint64_t user, const char *scope, const char *program,
                                const char *label, void *owner);
void admission_free(struct admission *admission); /* takes NULL; the admission must be withdrawn */

bool admission_enqueue(struct admission *admission,
                       enum queue_end end);           /* false if memory ran out */
void admission_withdraw(struct admission *admission); /* in any state */

/* Gives a place to the admission whose turn it is, and returns its owner; or NULL. */
void *pool_admit(void);

/* An admission with a place can lend it to one waiting admission at a time. */
bool admission_can_lend(const struct admission *admission);
void admission_lend(struct admission *lender, struct admission *borrower);

/* For an admission with a place. The daemon can stop a `stoppable` build and run it again. */
void admission_note_start(struct admission *admission, bool stoppable);
void admission_note_memory(struct admission *admission, uint64_t memory);
void admission_note_end(struct admission *admission, uint64_t peak, bool succeeded);

/* From here on the build runs alone. False if it did so already. */
bool admission_isolate(struct admission *admission);

/* In use, or expected while the admission waits. */
uint64_t admission_memory(const struct admission *admission);

/* If the builds use more than the budget, the owner of the one to stop and queue again, whose
 * estimate this raises; else NULL. */
void *pool_find_excess(void);

#endif
