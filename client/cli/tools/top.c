/* kerncache top */
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/tools/human.h"
#include "client/cli/tools/screen.h"
#include "client/cli/tools/views.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ANSWER_MS = 3000,
    SHORTEST_INTERVAL_MS = 50,
    MISSES_OFF_SCREEN = 10,
    FIXED_ROWS = 9 /* the figures, the tables' heads and the gaps */
};

struct top_sample {
    const Admin__Stats *stats;
    Admin__Jobs *jobs;
    const Admin__Misses *misses;
    size_t hidden_jobs;
};

/* The number of requests at one time, from which the next sample gets a rate. */
struct request_count {
    int64_t at;
    uint32_t pid;
    uint64_t requests;
};

static int started_first(const void *a, const void *b)
{
    const Admin__Job *one = *(Admin__Job *const *)a, *other = *(Admin__Job *const *)b;
    int order = !*one->site - !*other->site;
    return order ? order : (one->id > other->id) - (one->id < other->id);
}

/* On a screen of so many `rows`, jobs get up to two thirds of the room, and misses the rest. */
static bool take_sample(struct tool *tool, size_t rows, struct top_sample *sample)
{
    *sample = (struct top_sample){tool_call(tool, "stats", NULL, &admin__stats__descriptor)};
    if (!sample->stats)
        return false;
    sample->jobs = tool_call(tool, "jobs", NULL, &admin__jobs__descriptor);
    if (!sample->jobs)
        return false;
    Admin__Jobs *jobs = sample->jobs;
    size_t room = rows > FIXED_ROWS + 3 ? rows - FIXED_ROWS : 3, most = room * 2 / 3;
    if (rows && jobs->n_jobs > most) {
        qsort(jobs->jobs, jobs->n_jobs, sizeof *jobs->jobs, started_first);
        sample->hidden_jobs = jobs->n_jobs - most;
        jobs->n_jobs = most;
    }
    Admin__Question question = ADMIN__QUESTION__INIT;
    question.limit = rows ? room - jobs->n_jobs : MISSES_OFF_SCREEN;
    question.without_probes = true;
    sample->misses = tool_call(tool, "why", &question.base, &admin__misses__descriptor);
    return sample->misses;
}

static char *request_rate(struct arena *arena, const Admin__Stats *stats,
                          struct request_count *previous)
{
    struct request_count now = {now_ms(), stats->pid, stats_figure(stats, "requests")},
                         then = *previous;
    *previous = now;
    if (now.pid != then.pid || now.at <= then.at || now.requests < then.requests)
        return "";
    return arena_printf(arena, " (%.1f/s)",
                        (double)(now.requests - then.requests) * 1000 / (double)(now.at - then.at));
}

static void print_sample(struct arena *arena, const struct top_sample *sample,
                         struct request_count *previous, FILE *to)
{
    const Admin__Stats *stats = sample->stats;
#define COUNT_OF(name) human_count(arena, stats_figure(stats, name))
#define SIZE_OF(name) human_size(arena, stats_figure(stats, name))
    bool capped = stats_figure(stats, "max_size");
    const char *used = stats_figure(stats, "disk_bytes") ? "disk_bytes" : "bytes"; /* release 0.1 */
    fprintf(to, "kerncached %s, pid %u, clients: %s\n",
            human_text(arena, stats->release, SIZE_MAX, NULL), stats->pid, COUNT_OF("clients"));
    fprintf(to, "Requests  %s%s, hit rate %s, saved %s\n", COUNT_OF("requests"),
            request_rate(arena, stats, previous), stats_hit_rate(arena, stats),
            human_duration(arena, stats_figure(stats, "saved_ms")));
    fprintf(to, "Builds    %s of %s running, %s queued; %s started, %s failed\n",
            COUNT_OF("running"), COUNT_OF("workers"), COUNT_OF("queued"), COUNT_OF("builds"),
            COUNT_OF("failures"));
    fprintf(to, "Store     %s%s%s in %s, %s evicted\n\n", SIZE_OF(used), capped ? " of " : "",
            capped ? SIZE_OF("max_size") : "", human_entries(arena, stats_figure(stats, "entries")),
            COUNT_OF("evicted"));
    jobs_print(arena, sample->jobs, to);
    if (sample->hidden_jobs)
        fprintf(to, "and %zu more\n", sample->hidden_jobs);
    fputc('\n', to);
    misses_print(arena, sample->misses, to);
}

/* The view outlasts a daemon's restart, but needs one to begin with. */
static void draw_frame(struct tool *tool, struct request_count *previous)
{
    char *text = NULL;
    size_t size;
    FILE *to = open_memstream(&text, &size);
    if (!to)
        return;
    struct top_sample sample;
    if (take_sample(tool, screen_rows(), &sample))
        print_sample(&tool->arena, &sample, previous, to);
    else
        fputs(tool->error.message, to);
    if (!fclose(to) && text)
        screen_draw(&tool->arena, text);
    free(text);
}

static int print_frame(struct tool *tool, struct request_count *previous)
{
    struct top_sample sample;
    if (!take_sample(tool, 0, &sample))
        return cli_fail(&tool->error);
    if (tool->json)
        return json_print(json_pack("{sI so so so}", "time_ms", (json_int_t)wall_ms(), "stats",
                                    stats_json(sample.stats), "jobs", jobs_json(sample.jobs),
                                    "misses", misses_json(sample.misses)));
    fputs(previous->at ? "\n" : "", stdout);
    print_sample(&tool->arena, &sample, previous, stdout);
    return EXIT_OK;
}

static int watch(struct tool *tool)
{
    bool live = isatty(STDOUT_FILENO), counted = false;
    uint64_t interval = 1000, count = 1;
    const struct tool_option options[] = {{"interval", .number = &interval, parse_duration},
                                          {"count", &counted, NULL, &count, parse_count},
                                          {0}};
    int status = tool_parse(tool, options, NULL, false);
    if (status)
        return status;
    if (interval < SHORTEST_INTERVAL_MS)
        return cli_usage("--interval must be at least %d ms", SHORTEST_INTERVAL_MS);
    live &= !tool->json && !counted;
    if (!tool_call(tool, "stats", NULL, &admin__stats__descriptor))
        return cli_fail(&tool->error);
    if (live && !screen_open(&tool->error))
        return cli_fail(&tool->error);
    tool->no_start = true; /* or watching would undo 'kerncache stop' */
    tool->timeout_ms = live ? ANSWER_MS : 0;
    for (struct request_count previous = {0};; arena_free(&tool->arena)) {
        int64_t next = now_ms() + (int64_t)interval;
        if (live) {
            draw_frame(tool, &previous);
            if (screen_wait(next))
                continue;
            screen_close();
            return EXIT_OK;
        }
        status = print_frame(tool, &previous);
        count--;
        if (status || fflush(stdout) || !count)
            return status;
        poll(NULL, 0, ms_until(next));
    }
}

int command_top(int argc, char **argv)
{
    return tool_run(watch, argc, argv);
}
