#include "daemon/scheduler/relation.h"

#include <criterion/criterion.h>

#define ORIGIN(...)                                        \
    ((struct origin){.user = 1,                            \
                     .lineage = (uint32_t[]){__VA_ARGS__}, \
                     .lineage_count = sizeof((uint32_t[]){__VA_ARGS__}) / sizeof(uint32_t)})

TestSuite(relation, .timeout = 20);

Test(relation, another_users_claimed_ancestors_count_for_nothing)
{
    struct builder runner = {.kind = BUILDER_RUNNER, .origin = ORIGIN(10)};
    struct origin request = ORIGIN(12, 11, 10);
    cr_assert_eq(relation_of(&request, &runner), RELATION_INSIDE);
    request.user = 2;
    cr_assert_eq(relation_of(&request, &runner), RELATION_NONE);
    request.verified = true;
    cr_assert_eq(relation_of(&request, &runner), RELATION_INSIDE);
}

Test(relation, a_hidden_namespace_counts_for_a_launcher_only_with_a_builds_environment)
{
    struct builder launcher = {.kind = BUILDER_LAUNCHER, .origin = ORIGIN(10, 1)};
    struct origin request = ORIGIN(11, 10);
    request.pid_namespace = 7;
    cr_assert_eq(relation_of(&request, &launcher), RELATION_NONE);
    request.in_build = true;
    cr_assert_eq(relation_of(&request, &launcher), RELATION_CHILD);
}

Test(relation, an_orphan_that_is_the_producers_ancestor_too_shows_no_link)
{
    struct builder producer = {.kind = BUILDER_THREAD, .origin = ORIGIN(10, 5, 1)};
    struct origin sibling = ORIGIN(11, 5, 1), orphan = ORIGIN(12, 1);
    sibling.orphan = 5;
    orphan.orphan = 12;
    cr_assert_eq(relation_of(&sibling, &producer), RELATION_STRANGER);
    cr_assert_eq(relation_of(&orphan, &producer), RELATION_STRAY);
}

Test(relation, a_producer_that_idles_for_a_minute_lends_to_anyone_until_it_works)
{
    struct builder producer = {.kind = BUILDER_THREAD};
    builder_note_activity(&producer, WIRE__ACTIVITY__ACTIVITY_BLOCKED, 59000);
    cr_assert_not(builder_lends_to(&producer, RELATION_STRANGER));
    builder_note_activity(&producer, WIRE__ACTIVITY__ACTIVITY_BLOCKED, 1000);
    cr_assert(builder_lends_to(&producer, RELATION_STRANGER));
    cr_assert_not(builder_waits_for(&producer, RELATION_STRANGER, INT64_MAX));
    builder_note_activity(&producer, WIRE__ACTIVITY__ACTIVITY_WORKING, 250);
    cr_assert_not(builder_lends_to(&producer, RELATION_STRANGER));
}

Test(relation, a_request_that_has_just_come_is_not_why_the_producer_idled)
{
    struct builder producer = {.kind = BUILDER_THREAD};
    builder_note_activity(&producer, WIRE__ACTIVITY__ACTIVITY_LOCKED, 10000);
    cr_assert_not(builder_waits_for(&producer, RELATION_THREAD, 100));
    cr_assert(builder_waits_for(&producer, RELATION_THREAD, 10000));
}
