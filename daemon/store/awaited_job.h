/* A thread job for which a request waits, but not for ever: its filesystem may hang. Loop thread.
 */
#ifndef DAEMON_STORE_AWAITED_JOB_H
#define DAEMON_STORE_AWAITED_JOB_H

#include "daemon/core/thread_job.h"

#include <uv.h>

struct awaited_group {
    struct thread_group threads;
    size_t overdue; /* jobs that have passed their time, and not ended */
};

struct awaited_job {
    void (*run)(struct awaited_job *job);  /* on its thread; not called if none could be started */
    void (*done)(struct awaited_job *job); /* last of all. May free `job` */
    void (*resume)(void *data);            /* once: when `run` has ended, or the wait is over */
    void *data;

    /* private */
    struct awaited_group *group;
    struct thread_job thread;
    uv_timer_t timer;
    bool overdue;
};

/* Nothing waits while another job of the group is overdue. No callback comes from within this. */
void awaited_job_start(struct awaited_group *group, struct awaited_job *job, uint64_t wait_ms);

#endif
