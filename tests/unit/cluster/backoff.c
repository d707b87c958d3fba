#include "daemon/remote/stores/backoff.h"

#include <criterion/criterion.h>

TestSuite(backoff, .timeout = 10);

Test(backoff, pauses_are_random_and_grow_to_a_limit)
{
    static const int64_t limits[] = {25, 50, 100, 200, 400, 400, 400, 400, 400};
    for (int attempts = 1; attempts <= 9; attempts++) {
        int64_t shortest = INT64_MAX, longest = 0, limit = limits[attempts - 1];
        for (int i = 0; i < 1000; i++) {
            int64_t pause = backoff_pause(attempts, true, 0);
            shortest = pause < shortest ? pause : shortest;
            longest = pause > longest ? pause : longest;
        }
        cr_assert(shortest >= 0 && shortest < limit / 4);
        cr_assert(longest > limit * 3 / 4 && longest < limit);
    }
    cr_assert_eq(backoff_pause(10, true, 0), -1);
    cr_assert_eq(backoff_pause(3, false, 0), -1);
    cr_assert_geq(backoff_pause(1, true, 1000), 1000);
}

Test(backoff, a_busy_store_rests_for_a_second_and_never_longer_than_the_setting)
{
    struct backoff backoff = {0};
    for (int64_t spell = 0, most = 1000; spell < 50; spell++) {
        int64_t length = backoff_after_busy(&backoff, 7, 30000, 0);
        cr_assert(length >= most / 2 && length <= most);
        cr_assert_eq(backoff.until, 7 + length);
        most = most < 15000 ? 2 * most : 30000;
    }
    cr_assert_eq(backoff_after_busy(&(struct backoff){0}, 0, 30000, 3600000), 30000);
    cr_assert_eq(backoff_after_failure(&backoff, 0, 30000), 30000);
    cr_assert_eq(backoff_after_failure(&backoff, 0, 30000), 60000);
}

Test(backoff, a_slow_request_is_a_straggler_only_if_others_were_served_lately)
{
    cr_assert(backoff_is_straggler(9000, 2000, 8500));
    cr_assert_not(backoff_is_straggler(9000, 2000, 7100));
    cr_assert_not(backoff_is_straggler(9000, 2000, 0));
}
