/* The withdrawals that this node knows of. It reads each audience's list of them every remote-poll,
 * drops its copies of what they name, and puts back what a store's list has lost. */
#ifndef DAEMON_REMOTE_WITHDRAWALS_H
#define DAEMON_REMOTE_WITHDRAWALS_H

#include "bundle.pb-c.h"
#include "daemon/core/thread_job.h"
#include "daemon/remote/sources.h"

/* Loop thread. withdrawals_start() polls at once, if there is a cluster. */
void withdrawals_start(void);
void withdrawals_tick(void);

/* Any thread. `build` is a product_build_digest(). */
bool withdrawals_contain(const char *audience, const struct digest *build);

/* The functions below are for the jobs of this group, which run one at a time. */
extern struct thread_group withdrawal_threads;

/* Signs a withdrawal with the cluster's key, and knows of it from here on. */
bool withdrawals_add(const struct cluster *cluster, const char *audience,
                     const Bundle__Withdrawal *unsigned_withdrawal, struct error *error);

/* Learns the source's withdrawals, and gives it those that it lacks, if this node may write. */
bool withdrawals_exchange(const struct cluster *cluster, struct source source,
                          struct counter_deltas *deltas, struct error *error);

/* Removes the local entries that are withdrawn, and counts them as `withdrawn`. */
bool withdrawals_drop_copies(const struct cluster *cluster, struct counter_deltas *deltas,
                             struct error *error);

#endif
