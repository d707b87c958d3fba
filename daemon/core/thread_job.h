/* Work that waits for a client or a network. Each thread_job has a thread of its own, since libuv's
 * few threads are what local hits and builds rely on. Loop thread, unless noted. */
#ifndef DAEMON_CORE_THREAD_JOB_H
#define DAEMON_CORE_THREAD_JOB_H

#include <pthread.h>
#include <stdbool.h>

/* Jobs of one kind, of which `limit` run at once. */
struct thread_group {
    size_t limit, running, waiting;
    bool expendable; /* the daemon may exit while such a job runs, and never call its `done` */
    struct thread_job *queue;
};

/* A function that another thread posts to the loop. */
struct loop_call {
    void (*deliver)(struct loop_call *call);
    struct loop_call *prev, *next;
};

struct thread_job {
    void (*run)(struct thread_job *job);  /* on its thread; not called if none could be started */
    void (*done)(struct thread_job *job); /* later, on the loop. May free `job` */

    /* private */
    struct thread_group *group;
    struct thread_job *prev, *next;
    struct loop_call ended;
    pthread_t thread;
    bool started;
};

void thread_job_start(struct thread_group *group, struct thread_job *job); /* loop thread */

void thread_jobs_stop(void); /* from here on, the loop does not wait for expendable jobs */

/* For a job's `run`. Returns when `function` has run on the loop. */
void thread_job_call_loop(void (*function)(void *data), void *data);

#endif
