/* The scheduler in this process, on a real loop and a real store in a scratch folder. */
#ifndef TESTS_UNIT_SCHEDULER_FIXTURE_H
#define TESTS_UNIT_SCHEDULER_FIXTURE_H

#include "base/clock.h"
#include "daemon/access/access.h"
#include "proto/channel.h"

#include <criterion/criterion.h>

extern struct arena scratch;

/* The pool has one worker. */
void scheduler_set_up(void);
void scheduler_tear_down(void);
void change_setting(char *name, char *value);

void turn_loop(void);

#define TURN_UNTIL(condition)                                          \
    for (int64_t end_ = now_ms() + 10000; !(condition); turn_loop()) { \
        cr_assert_lt(now_ms(), end_, "%s never held", #condition);     \
    }

struct peer some_peer(void);

/* For a group with this name, in `scratch`. */
Wire__Acquire *group_acquire(char *name);

/* A report of one output, whose descriptor the caller closes. */
Wire__Publish *one_output(struct descriptors *outputs);

#endif
