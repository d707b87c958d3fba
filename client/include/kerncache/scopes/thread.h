/* Part of <kerncache/scopes.h>: records on the CPU. Any thread.
 *
 * Each thread fills a ring of its own, which a save empties, so recording takes no lock. State is
 * weak and hidden: a module's files share it, and modules do not. */
#ifndef KERNCACHE_SCOPES_THREAD_H
#define KERNCACHE_SCOPES_THREAD_H

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KC__SHARED __attribute__((weak, visibility("hidden")))

/* Under -std=c11, libc's headers leave these two out. */
int kc__clock_gettime(int clock, struct timespec *time) __asm__("clock_gettime");
long kc__syscall(long number, ...) __asm__("syscall");

enum {
    KC__REALTIME = 0,
    KC__MONOTONIC = 1
};

struct kc__record {
    uint64_t stamp; /* twice the counter, plus 1 for an exit */
    const char *name;
};

/* Record number N lies at ring[N % capacity]. */
struct kc__thread {
    uint64_t written, dropped; /* only the thread changes these four */
    uint64_t stop;             /* the number at which the ring was last seen to end or be full */
    uintptr_t lap;             /* where number 0 would lie if the ring did not wrap */
    uint64_t saved, dropped_at_save; /* only a save changes these */
    struct kc__record *ring;
    uint64_t capacity;
    long id;
    struct kc__thread *older;
};

struct kc__process {
    struct kc__thread *threads;     /* the newest */
    uint64_t thread_count, dropped; /* records of threads that got no ring */
    uint64_t most_threads, most_records;
    uint64_t first_counter;
    int64_t first_time;
    struct kc__gpu *gpus;
};

KC__SHARED struct kc__process kc__process;
KC__SHARED pthread_mutex_t kc__lock = PTHREAD_MUTEX_INITIALIZER;
KC__SHARED __thread struct kc__thread *kc__this_thread;
KC__SHARED __thread int kc__refused;

static inline int64_t kc__time(int clock)
{
    struct timespec now;
    kc__clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static inline uint64_t kc__counter(void)
{
#if defined(__x86_64__)
    uint64_t low, high;
    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
    return high << 32 | low;
#elif defined(__aarch64__)
    uint64_t value;
    __asm__ volatile("isb\n\tmrs %0, cntvct_el0" : "=r"(value) : : "memory");
    return value;
#else
    return (uint64_t)kc__time(KC__MONOTONIC);
#endif
}

static inline uint64_t kc__setting(const char *name, uint64_t usual)
{
    const char *text = getenv(name);
    char *end = NULL;
    uint64_t value = text ? strtoull(text, &end, 10) : 0;
    if (value && !*end && value <= UINT32_MAX)
        return value;
    if (text && *text)
        fprintf(stderr, "kerncache: %s is not a number from 1 to %" PRIu32 ": using %" PRIu64 "\n",
                name, UINT32_MAX, usual);
    return usual;
}

static inline void kc__take_lock(void)
{
    pthread_mutex_lock(&kc__lock);
}

static inline void kc__give_lock(void)
{
    pthread_mutex_unlock(&kc__lock);
}

/* What was recorded before a fork is the parent's to save. */
static inline void kc__after_fork(void)
{
    for (struct kc__thread *thread = kc__process.threads; thread; thread = thread->older) {
        thread->saved = thread->written;
        thread->dropped_at_save = thread->dropped;
    }
    if (kc__this_thread)
        kc__this_thread->id = kc__syscall(SYS_gettid);
    kc__process.thread_count = kc__this_thread != NULL;
    kc__process.dropped = 0;
    kc__process.gpus = NULL;
    kc__give_lock();
}

/* With the lock held. */
static inline void kc__start(void)
{
    if (kc__process.first_time)
        return;
    pthread_atfork(kc__take_lock, kc__give_lock, kc__after_fork);
    kc__process.most_threads = kc__setting("KERNCACHE_TRACE_THREADS", 256);
    kc__process.most_records = kc__setting("KERNCACHE_TRACE_RECORDS", 65536);
    kc__time(KC__MONOTONIC); /* the first call is slow, and would part the next two readings */
    kc__process.first_time = kc__time(KC__MONOTONIC);
    kc__process.first_counter = kc__counter();
}

/* With the lock held. */
static inline struct kc__thread *kc__thread_new(void)
{
    size_t size = kc__process.most_records * sizeof(struct kc__record);
    struct kc__thread *thread = (struct kc__thread *)malloc(sizeof *thread + size);
    if (!thread)
        return NULL;
    memset(thread, 0, sizeof *thread);
    /* Touches every page now, so that no page fault falls within a scope. */
    thread->ring = (struct kc__record *)memset(thread + 1, 0xff, size);
    thread->capacity = kc__process.most_records;
    thread->id = kc__syscall(SYS_gettid);
    thread->older = kc__process.threads;
    kc__process.thread_count++;
    return kc__process.threads = thread;
}

/* The slow path: returns the thread with room for a record, or counts a drop and returns NULL. */
KC__SHARED struct kc__thread *kc__make_room(void);
__attribute__((noinline)) struct kc__thread *kc__make_room(void)
{
    if (!kc__this_thread && !kc__refused) {
        kc__take_lock();
        kc__start();
        if (kc__process.thread_count < kc__process.most_threads)
            kc__this_thread = kc__thread_new();
        kc__refused = !kc__this_thread;
        kc__give_lock();
    }
    struct kc__thread *thread = kc__this_thread;
    if (!thread) {
        __atomic_fetch_add(&kc__process.dropped, 1, __ATOMIC_RELAXED);
        return NULL;
    }
    uint64_t full = __atomic_load_n(&thread->saved, __ATOMIC_ACQUIRE) + thread->capacity;
    if (thread->written == full) {
        __atomic_store_n(&thread->dropped, thread->dropped + 1, __ATOMIC_RELAXED);
        return NULL;
    }
    uint64_t first = thread->written - thread->written % thread->capacity;
    thread->stop = full < first + thread->capacity ? full : first + thread->capacity;
    thread->lap = (uintptr_t)thread->ring - first * sizeof *thread->ring;
    return thread;
}

/* All loads come before all stores, which matters where speculative store bypass is off. */
static inline __attribute__((always_inline)) void kc__thread_record(const char *name,
                                                                    unsigned leaving)
{
    struct kc__thread *thread = kc__this_thread;
    if (__builtin_expect(!thread || thread->written == thread->stop, 0) &&
        !(thread = kc__make_room()))
        return;
    uint64_t number = thread->written;
    struct kc__record *record = (struct kc__record *)(thread->lap + number * sizeof *record);
    record->stamp = kc__counter() << 1 | leaving;
    record->name = name;
    __atomic_store_n(&thread->written, number + 1, __ATOMIC_RELEASE);
}

#ifdef __cplusplus
}
#endif

#endif
