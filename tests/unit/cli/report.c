#include "base/text.h"
#include "client/cli/report/advice.h"
#include "client/cli/report/totals.h"

#include <criterion/criterion.h>

#define SECOND_US INT64_C(1000000)
#define HIT JOURNAL__EVENT__OUTCOME__HIT
#define BUILT JOURNAL__EVENT__OUTCOME__BUILT

enum {
    CORES = 4
};

static struct arena arena;
static struct named_journal journals[8];
static size_t count;
static struct history history;

TestSuite(report, .timeout = 20);

/* Later events go into this journal. Journals start a second apart. */
static Journal__Start *run(const char *name)
{
    Journal__Start *start = arena_raw(&arena, sizeof *start);
    journal__start__init(start);
    start->time_us = (int64_t)count * SECOND_US;
    journals[count++] = (struct named_journal){.name = name, .journal.start = start};
    return start;
}

static Journal__Event *add(Journal__Event__Outcome outcome, uint64_t key, uint32_t pid, double from,
                           double to)
{
    struct journal *journal = &journals[count - 1].journal;
    Journal__Event *event = arena_raw(&arena, sizeof *event);
    journal__event__init(event);
    event->outcome = outcome;
    event->tool = "gcc";
    event->label = arena_printf(&arena, "%ju.c", (uintmax_t)key);
    event->key = key;
    event->pid = event->thread = pid;
    event->start_us = (int64_t)(from * SECOND_US);
    event->duration_us = (int64_t)(to * SECOND_US) - event->start_us;
    ARENA_PUSH(&arena, journal->events, journal->count, event);
    return event;
}

/* It takes no time, and stands for a build of 10 s. */
static Journal__Event *hit(uint64_t key, uint32_t pid, double at)
{
    Journal__Event *event = add(HIT, key, pid, at, at);
    event->cost_ms = 10000;
    return event;
}

static const struct past_job *last_job(const char *current)
{
    history = history_of(&arena, journals, count, current);
    return history_last(&history);
}

static struct tool_totals totals(void)
{
    const struct past_job *job = last_job("");
    return totals_of(&arena, job, savings_new(&arena, &history, job, CORES)).all;
}

static int64_t saved_seconds(void)
{
    return (totals().saved_us + SECOND_US / 2) / SECOND_US;
}

Test(report, waits_that_overlap_count_once)
{
    run("a");
    add(BUILT, 1, 1, 0, 10);
    add(BUILT, 2, 2, 5, 12);
    add(BUILT, 3, 3, 6, 7);
    add(BUILT, 4, 4, 20, 21);
    cr_assert_eq(totals().waited_us, 13 * SECOND_US);
}

Test(report, builds_that_ran_side_by_side_save_their_wall_time)
{
    run("cold");
    for (uint32_t key = 1; key <= 6; key++) /* four alone, then two together */
        add(BUILT, key, key, 10 * (key < 6 ? key : 5), 10 * (key < 6 ? key : 5) + 10);
    run("warm");
    for (uint32_t key = 1; key <= 6; key++)
        hit(key, key, 100 + key);
    cr_assert_eq(saved_seconds(), 50);
}

Test(report, hits_that_overlap_save_the_longest_build)
{
    run("cold");
    add(BUILT, 1, 1, 0, 10);
    add(BUILT, 2, 2, 10, 20);
    run("warm");
    hit(1, 1, 100)->duration_us = 1000;
    hit(2, 2, 100)->duration_us = 1000;
    cr_assert_eq(saved_seconds(), 10);
}

Test(report, ranks_that_hit_the_same_entries_save_them_once)
{
    run("warm");
    for (uint32_t rank = 1; rank <= 8; rank++)
        for (uint64_t key = 1; key <= 3; key++)
            hit(key, rank, 10 * rank + (double)key)->rank_plus_one = rank;
    cr_assert_eq(saved_seconds(), 30);
}

Test(report, builds_from_elsewhere_are_taken_to_use_every_core)
{
    run("warm");
    for (uint32_t key = 1; key <= 8; key++)
        hit(key, key, key);
    cr_assert_eq(saved_seconds(), 8 * 10 / CORES);
}

Test(report, a_rank_that_takes_what_another_has_just_built_saves_nothing)
{
    run("cold");
    add(BUILT, 1, 1, 0, 10)->rank_plus_one = 1;
    hit(1, 2, 11)->rank_plus_one = 2;
    cr_assert_eq(saved_seconds(), 0);
}

Test(report, a_build_within_another_is_not_saved_twice)
{
    run("cold");
    add(BUILT, 1, 1, 0, 10);
    Journal__Event *inner = add(BUILT, 2, 2, 1, 9);
    inner->lineage = (uint32_t[]){2, 1};
    inner->n_lineage = 2;
    run("warm");
    hit(2, 1, 100)->cost_ms = 8000;
    cr_assert_eq(saved_seconds(), 8);
    hit(1, 1, 101);
    cr_assert_eq(saved_seconds(), 10);
}

Test(report, a_hit_that_takes_longer_than_its_build_saves_nothing)
{
    run("warm");
    hit(1, 1, 0)->duration_us = 12 * SECOND_US;
    cr_assert_eq(totals().saved_us, 0);
}

Test(report, ranks_of_one_parent_are_one_job_until_a_rank_comes_again)
{
    const char *names[] = {"a0", "a1", "b1", "b0"};
    for (size_t i = 0; i < COUNT(names); i++) {
        run(names[i])->rank_plus_one = names[i][1] - '0' + 1;
        hit(1, i, 0);
    }
    cr_assert_str_eq(last_job("")->name, "b1");
    cr_assert_eq(history.count, 2);
    cr_assert_eq(totals().hits, 2);
}

Test(report, a_job_includes_those_within_it_unless_the_caller_is_within_it_too)
{
    run("outer");
    hit(1, 1, 0);
    run("inner")->outer = "outer";
    hit(2, 2, 1);
    cr_assert_eq(last_job("")->events.count, 2);
    struct error error;
    cr_assert_eq(history_find(&history, "IN", &error)->events.count, 1);
    cr_assert_str_eq(last_job("outer")->name, "inner");
}

Test(report, advice_comes_with_the_largest_saving_first)
{
    run("first");
    add(BUILT, 1, 1, 0, 5)->bound_folder = "/build/1";
    add(BUILT, 2, 1, 5, 6);
    run("second");
    add(BUILT, 1, 1, 10, 15)->bound_folder = "/build/2";
    add(BUILT, 2, 1, 15, 16)->detail = "version.h changed";
    add(BUILT, 3, 1, 16, 19)->bound_folder = "/home/project";
    add(JOURNAL__EVENT__OUTCOME__UNCACHED, 4, 1, 20, 22)->reason = "time_macro";
    const struct past_job *job = last_job("");
    struct advice_list list = advice_for(&arena, &history, job);
    const struct advice expected[] = {{"relocate", "/build/2", 5 * SECOND_US},
                                      {"time_macro", "4.c", 2 * SECOND_US},
                                      {"rebuilt", "but version.h changed", SECOND_US}};
    cr_assert_eq(list.count, COUNT(expected));
    for (size_t i = 0; i < list.count; i++) {
        cr_expect_str_eq(list.items[i].name, expected[i].name);
        cr_expect(strstr(list.items[i].text, expected[i].text), "%s", list.items[i].text);
        cr_expect_eq(list.items[i].saves_us, expected[i].saves_us);
    }
}
