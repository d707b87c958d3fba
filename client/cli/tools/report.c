/* kerncache report */
#include "base/clock.h"
#include "base/resources.h"
#include "base/text.h"
#include "client/cli/report/advice.h"
#include "client/cli/report/perfetto.h"
#include "client/cli/report/totals.h"
#include "client/cli/tools/human.h"
#include "client/cli/tools/text_table.h"
#include "client/cli/tools/tool.h"
#include "kernel-tools/common/common.h"

#include <stdlib.h>

/* In columns. */
enum {
    WIDEST_COMMAND = 80,
    WIDEST_DETAIL = 160,
    ADVICE_WIDTH = 86
};

struct job_report {
    const struct past_job *job;
    struct job_totals totals;
    struct advice_list advice;
};

static char *duration(struct arena *arena, int64_t us)
{
    return human_duration(arena, (us + 500) / 1000);
}

static char *age(struct arena *arena, const struct past_job *job)
{
    int64_t ms = wall_ms() - job->start->time_us / 1000;
    return human_age(arena, ms > 0 ? ms : 0);
}

static char *command_text(struct arena *arena, const struct past_job *job)
{
    return human_text(arena, strings_join(arena, job->start->command, job->start->n_command, " "),
                      WIDEST_COMMAND, NULL);
}

/* ---- For people ---- */

static void add_row(struct text_table *table, const char *name, const struct tool_totals *totals)
{
    struct arena *arena = table->arena;
    text_table_row(table, name, human_count(arena, totals->requests),
                   human_count(arena, totals->hits), human_count(arena, totals->builds),
                   human_count(arena, totals->joined), human_count(arena, totals->uncached),
                   human_count(arena, totals->failed), duration(arena, totals->waited_us),
                   duration(arena, totals->saved_us));
}

static void print_totals(struct arena *arena, const struct job_totals *totals)
{
    const struct tool_totals *all = &totals->all;
    struct text_table table = {
        .arena = arena,
        .columns =
            arena_printf(arena, "lrrr%cr%crr", all->joined ? 'r' : '-', all->failed ? 'r' : '-')};
    text_table_row(&table, "COMPILER", "REQUESTS", "HITS", "BUILDS", "JOINED", "NOT CACHED",
                   "FAILED", "WAITED", "SAVED");
    for (size_t i = 0; i < totals->tool_count; i++)
        add_row(&table, totals->tools[i].tool, &totals->tools[i]);
    if (totals->tool_count > 1)
        add_row(&table, "all", all);
    text_table_print(&table, stdout);

    printf("\nThe job waited %s for compilers and the cache.", duration(arena, all->waited_us));
    if (all->saved_us)
        printf(" Its hits saved about %s.", duration(arena, all->saved_us));
    putchar('\n');
    if (all->spare_hits)
        printf("Hits that saved nothing, as when the framework's own folder has the result: %s.\n",
               human_count(arena, all->spare_hits));
    if (all->untimed)
        printf("Compiles that ran without the cache, and whose time is not known: %s.\n",
               human_count(arena, all->untimed));
}

static void print_uncached(struct arena *arena, const struct job_totals *totals)
{
    if (!totals->uncached_count)
        return;
    struct text_table table = {.arena = arena, .columns = "rll", .indent = "  "};
    for (size_t i = 0; i < totals->uncached_count; i++) {
        const struct uncached_group *group = &totals->uncached[i];
        const char *text =
            arena_printf(arena, "%s%s%s", group->reason, *group->reason ? ": " : "", group->detail);
        text_table_row(&table, human_count(arena, group->count), group->tool,
                       human_text(arena, text, WIDEST_DETAIL, NULL));
    }
    puts("\nNot cached:");
    text_table_print(&table, stdout);
}

/* The bytes of `text` that fit on a line and end at a space, or its first word. */
static size_t line_size(const char *text)
{
    size_t size = strnlen(text, ADVICE_WIDTH + 1);
    if (size <= ADVICE_WIDTH)
        return size;
    const char *space = memrchr(text, ' ', size);
    return space ? (size_t)(space - text) : strcspn(text, " ");
}

static void print_advice(struct arena *arena, const struct advice_list *advice)
{
    if (!advice->count)
        return;
    struct text_table table = {.arena = arena, .columns = "rl", .indent = "  "};
    for (size_t i = 0; i < advice->count; i++) {
        const struct advice *item = &advice->items[i];
        const char *saves = item->saves_us ? duration(arena, item->saves_us) : "not timed";
        for (const char *rest = item->text; *rest; rest += *rest == ' ', saves = "") {
            size_t size = line_size(rest);
            text_table_row(&table, saves, arena_strndup(arena, rest, size));
            rest += size;
        }
    }
    puts("\nTo save time in later runs:");
    text_table_print(&table, stdout);
}

static void print_report(struct arena *arena, const struct job_report *report)
{
    const struct past_job *job = report->job;
    printf("kerncache report for job %s, started %s: %s\n\n", job->name, age(arena, job),
           command_text(arena, job));
    if (report->totals.tool_count)
        print_totals(arena, &report->totals);
    else
        puts("The job made no request: it compiled nothing, or nothing that kerncache covers.");
    if (job->incomplete)
        puts("Later requests are missing, since the job's journal is full or damaged.");
    print_uncached(arena, &report->totals);
    print_advice(arena, &report->advice);
}

/* ---- For programs ---- */

static json_t *totals_json(const struct tool_totals *totals)
{
    return json_pack("{sI sI sI sI sI sI sI sI}", "requests", (json_int_t)totals->requests, "hits",
                     (json_int_t)totals->hits, "builds", (json_int_t)totals->builds, "joined",
                     (json_int_t)totals->joined, "uncached", (json_int_t)totals->uncached, "failed",
                     (json_int_t)totals->failed, "waited_ms",
                     (json_int_t)(totals->waited_us / 1000), "saved_ms",
                     (json_int_t)(totals->saved_us / 1000));
}

/* Takes both values. NULL if either is. */
static json_t *merged(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more))
        json_decrefp(&object);
    return object;
}

static json_t *job_json(const struct past_job *job, const struct tool_totals *totals)
{
    json_t *command = json_array();
    for (size_t i = 0; i < job->start->n_command; i++)
        json_push(&command, json_lossy(job->start->command[i]));
    return merged(json_pack("{ss so sI sb}", "job", job->name, "command", command, "started_ms",
                            (json_int_t)(job->start->time_us / 1000), "complete", !job->incomplete),
                  totals_json(totals));
}

static json_t *report_json(const struct job_report *report)
{
    const struct job_totals *totals = &report->totals;
    json_t *compilers = json_array(), *uncached = json_array(), *advice = json_array();
    for (size_t i = 0; i < totals->tool_count; i++) {
        json_t *name = json_pack("{so}", "name", json_lossy(totals->tools[i].tool));
        json_push(&compilers, merged(name, totals_json(&totals->tools[i])));
    }
    for (size_t i = 0; i < totals->uncached_count; i++) {
        const struct uncached_group *group = &totals->uncached[i];
        json_push(&uncached,
                  json_pack("{so so so sI}", "compiler", json_lossy(group->tool), "reason",
                            json_lossy(group->reason), "detail", json_lossy(group->detail), "count",
                            (json_int_t)group->count));
    }
    for (size_t i = 0; i < report->advice.count; i++) {
        const struct advice *item = &report->advice.items[i];
        json_t *saves = item->saves_us ? json_integer(item->saves_us / 1000) : json_null();
        json_push(&advice, json_pack("{ss so so}", "name", item->name, "text",
                                     json_lossy(item->text), "saves_ms", saves));
    }
    return merged(
        job_json(report->job, &totals->all),
        json_pack("{so so so}", "compilers", compilers, "not_cached", uncached, "advice", advice));
}

/* `path` may be a pipe or /dev/stdout, so it is opened and not replaced. */
static bool write_trace(struct tool *tool, const struct past_job *job, const char *path)
{
    json_t *trace = perfetto_trace(&tool->arena, job);
    if (!trace)
        return fail_memory(&tool->error);
    bool ok = !json_dump_file(trace, path, JSON_COMPACT);
    if (!ok)
        error_set_errno(&tool->error, "write %s", path);
    json_decref(trace);
    return ok;
}

/* ---- The command ---- */

static int list_jobs(struct tool *tool, const struct history *history)
{
    struct arena *arena = &tool->arena;
    struct text_table table = {.arena = arena, .columns = "lrrrrrl"};
    text_table_row(&table, "JOB", "STARTED", "HITS", "BUILDS", "NOT CACHED", "WAITED", "COMMAND");
    json_t *jobs = tool->json ? json_array() : NULL;
    for (size_t i = history->count; i-- > 0;) {
        const struct past_job *job = &history->jobs[i];
        if (job->nested)
            continue;
        struct tool_totals all = totals_without_savings(arena, job);
        text_table_row(&table, job->name, age(arena, job), human_count(arena, all.hits),
                       human_count(arena, all.builds), human_count(arena, all.uncached),
                       duration(arena, all.waited_us), command_text(arena, job));
        if (!tool->json)
            continue;
        json_t *item = job_json(job, &all);
        json_object_del(item, "saved_ms");
        json_push(&jobs, item);
    }
    if (tool->json)
        return json_print(jobs);
    text_table_print(&table, stdout);
    return EXIT_OK;
}

static const struct past_job *choose_job(struct tool *tool, const struct history *history)
{
    if (tool->argc)
        return history_find(history, tool->argv[0], &tool->error);
    const struct past_job *last = history_last(history);
    if (!last)
        error_set(&tool->error, ERR_INVALID,
                  "no job of yours has run under 'kerncache run' with this cache on this node");
    return last;
}

static int report(struct tool *tool)
{
    bool list = false;
    const char *trace = NULL;
    const struct tool_option options[] = {
        {.name = "list", .on = &list}, {.name = "trace", .text = &trace}, {0}};
    int status = tool_parse(tool, options, NULL, true);
    if (status)
        return status;
    if (tool->argc > 1)
        return cli_usage("name one job");
    if (list && (trace || tool->argc))
        return cli_usage("--list takes neither a job nor --trace");
    struct arena *arena = &tool->arena;
    struct history history;
    if (!history_read(arena, &history, &tool->error))
        return cli_fail(&tool->error);
    if (list)
        return list_jobs(tool, &history);

    const struct past_job *job = choose_job(tool, &history);
    if (!job || (trace && !write_trace(tool, job, trace)))
        return cli_fail(&tool->error);
    struct savings *savings = savings_new(arena, &history, job, resources_find().jobs);
    struct job_report whole = {.job = job,
                               .totals = totals_of(arena, job, savings),
                               .advice = advice_for(arena, &history, job)};
    if (arena->failed)
        return cli_fail(&out_of_memory);
    if (tool->json)
        return json_print(report_json(&whole));
    print_report(arena, &whole);
    return EXIT_OK;
}

int command_report(int argc, char **argv)
{
    return tool_run(report, argc, argv);
}
