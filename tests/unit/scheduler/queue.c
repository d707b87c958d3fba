#include "daemon/scheduler/queue.h"

#include <criterion/criterion.h>

static struct queue queue;
static struct queue_item items[16];
static struct queue_limits limits = {
    .workers = 1, .workers_per_user = 100, .memory = 100, .express = true};

static void clear(void)
{
    for (size_t i = 0; i < 16; i++)
        queue_remove(&queue, &items[i]);
    cr_assert_null(queue.users);
}

TestSuite(queue, .timeout = 20, .fini = clear);

static void add(int index, uint64_t user, uint64_t memory)
{
    items[index] = (struct queue_item){.user = user, .memory = memory};
    cr_assert(queue_add(&queue, &items[index], QUEUE_BACK));
}

/* The index of the item started, or -1. */
static int start(void)
{
    struct queue_item *item = queue_next(&queue, &limits);
    if (item)
        queue_start(&queue, item);
    return item ? (int)(item - items) : -1;
}

static int replace(int finished)
{
    cr_assert_eq(start(), -1);
    queue_remove(&queue, &items[finished]);
    return start();
}

Test(queue, a_newcomer_goes_next_and_then_users_take_turns)
{
    for (int i = 0; i < 4; i++)
        add(i, 'a', 0);
    cr_assert_eq(start(), 0);
    add(8, 'b', 0);
    add(9, 'b', 0);
    cr_assert_eq(replace(0), 8);
    cr_assert_eq(replace(8), 1);
    cr_assert_eq(replace(1), 9);
}

Test(queue, newcomers_do_not_starve_a_long_line)
{
    add(0, 'a', 0);
    add(1, 'a', 0);
    cr_assert_eq(start(), 0);
    add(8, 'b', 0);
    cr_assert_eq(replace(0), 8);
    add(9, 'c', 0);
    cr_assert_eq(replace(8), 1);
}

Test(queue, one_user_leaves_workers_for_others)
{
    limits.workers = 4;
    limits.workers_per_user = 1;
    add(0, 'a', 0);
    add(1, 'a', 0);
    cr_assert_eq(start(), 0);
    cr_assert_eq(replace(0), 1);
}

Test(queue, memory_admits_and_a_large_build_is_not_overtaken)
{
    limits.workers = 8;
    add(0, 'a', 60);
    add(1, 'a', 500);
    add(2, 'a', 1);
    cr_assert_eq(start(), 0);
    cr_assert_eq(replace(0), 1);
    cr_assert_eq(replace(1), 2);
}

Test(queue, a_retried_build_runs_alone)
{
    limits.workers = 8;
    for (int i = 0; i < 3; i++)
        add(i, 'a', 1);
    items[1].alone = true;
    cr_assert_eq(start(), 0);
    cr_assert_eq(replace(0), 1);
    cr_assert_eq(replace(1), 2);
}

Test(queue, a_borrower_takes_no_place_and_keeps_that_of_its_lender)
{
    for (int i = 0; i < 4; i++)
        add(i, 1, 10);
    cr_assert_eq(start(), 0);
    queue_lend(&queue, &items[0], &items[1]);
    queue_lend(&queue, &items[1], &items[2]);
    cr_assert_eq(queue.running_count, 1);
    cr_assert_eq(queue.waiting_count, 1);

    queue_remove(&queue, &items[1]);
    cr_assert_eq(items[2].lender, &items[0]);
    queue_remove(&queue, &items[0]);
    cr_assert_eq(items[2].state, QUEUE_RUNNING);
    cr_assert_eq(start(), -1);
    queue_remove(&queue, &items[2]);
    cr_assert_eq(start(), 3);
}

enum {
    SHORT = 500,
    LONG = 100000
};

static void add_costing(int index, uint64_t cost_ms, int64_t arrived_ms)
{
    add(index, 'a', 1);
    items[index].cost_ms = cost_ms;
    items[index].arrived_ms = arrived_ms;
}

Test(queue, short_builds_go_first_until_a_long_one_has_waited_a_minute)
{
    limits.express = false;
    add_costing(0, LONG, 0);
    add_costing(1, SHORT, 59000);
    add_costing(2, SHORT, 61000);
    cr_assert_eq(start(), 1);
    cr_assert_eq(replace(1), 0);
    cr_assert_eq(replace(0), 2);
}

Test(queue, short_builds_pass_a_pool_of_long_ones_within_a_bound)
{
    add_costing(0, LONG, 0);
    add_costing(1, LONG, 0);
    cr_assert_eq(start(), 0);
    cr_assert_eq(start(), -1);
    for (int i = 2; i < 6; i++)
        add_costing(i, SHORT, 100000);
    cr_assert_eq(start(), 2);
    cr_assert_eq(replace(2), 3);
    items[3].cost_ms = LONG;
    cr_assert_eq(start(), 4);
    items[4].cost_ms = LONG;
    cr_assert_eq(start(), -1);
}

Test(queue, short_builds_pass_long_ones_at_the_limit_of_their_user)
{
    limits.workers = 8;
    limits.workers_per_user = 1;
    add_costing(0, LONG, 0);
    cr_assert_eq(start(), 0);
    add_costing(1, SHORT, 0);
    add_costing(2, SHORT, 0);
    cr_assert_eq(start(), 1);
    cr_assert_eq(replace(1), 2);
}

Test(queue, short_builds_pass_a_large_one_only_while_long_ones_hold_it_up)
{
    limits.workers = 8;
    add_costing(0, LONG, 0);
    add_costing(1, LONG, 0);
    items[0].memory = items[1].memory = 100;
    cr_assert_eq(start(), 0);
    add_costing(2, SHORT, 100000);
    cr_assert_eq(start(), 2);
    queue_remove(&queue, &items[0]);
    add_costing(3, SHORT, 100000);
    cr_assert_eq(replace(2), 1);
}

Test(queue, a_margin_keeps_others_out_until_it_is_lifted)
{
    limits.workers = 8;
    add(0, 'a', 10);
    add(1, 'a', 10);
    items[0].margin = items[1].margin = 90;
    cr_assert_eq(start(), 0);
    cr_assert_eq(start(), -1);
    items[0].margin = 0;
    cr_assert_eq(start(), 1);
}
