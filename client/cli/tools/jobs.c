/* kerncache jobs */
#include "base/units.h"
#include "client/cli/tools/human.h"
#include "client/cli/tools/text_table.h"
#include "client/cli/tools/views.h"

#include <inttypes.h>

enum {
    PIDS_SHOWN = 3
};

static char *waiters_text(struct arena *arena, const Admin__Job *job)
{
    struct strings pids = {0};
    for (size_t i = 0; i < job->n_waiters && i < PIDS_SHOWN; i++)
        strings_add(arena, &pids, arena_printf(arena, "%u", job->waiters[i]->pid));
    size_t rest = job->n_waiters + job->other_waiters - pids.count;
    char *text = strings_join(arena, pids.items, pids.count, ",");
    return rest ? arena_printf(arena, "%s +%zu", text, rest) : text;
}

void jobs_print(struct arena *arena, const Admin__Jobs *jobs, FILE *to)
{
    struct text_table table = {arena, "rllrrlll"};
    text_table_row(&table, "JOB", "STATE", "IN", "TIME", "MEMORY", "WAITING", "KEY", "LABEL");
    for (int started = 1; started >= 0; started--) {
        for (size_t i = 0; i < jobs->n_jobs; i++) {
            const Admin__Job *job = jobs->jobs[i];
            if ((*job->site != 0) != started)
                continue;
            text_table_row(&table, arena_printf(arena, "%" PRIu64, job->id), job->state,
                           started ? job->site : "-", human_duration(arena, job->elapsed_ms),
                           job->memory ? human_size(arena, job->memory) : "-",
                           waiters_text(arena, job), key_text(arena, job->key, SHORT_KEY_SIZE),
                           job->label);
        }
    }
    if (jobs->n_jobs)
        text_table_print(&table, to);
    else
        fputs("No build is running or queued.\n", to);
}

static json_t *job_json(const Admin__Job *job)
{
    json_t *waiters = json_array();
    for (size_t i = 0; i < job->n_waiters; i++) {
        const Admin__Waiter *waiter = job->waiters[i];
        json_array_append_new(waiters, json_pack("{sI sI sI sb}", "pid", (json_int_t)waiter->pid,
                                                 "uid", (json_int_t)waiter->uid, "waited_ms",
                                                 (json_int_t)waiter->waited_ms, "producer",
                                                 waiter->producer));
    }
    return json_pack("{sI so so so so so so? sI sI so sI}", "id", (json_int_t)job->id, "state",
                     json_lossy(job->state), "key", key_json(job->key), "label",
                     json_lossy(job->label), "program", json_lossy(job->program), "scope",
                     json_lossy(job->scope), "site", *job->site ? json_lossy(job->site) : NULL,
                     "elapsed_ms", (json_int_t)job->elapsed_ms, "memory", (json_int_t)job->memory,
                     "waiters", waiters, "other_waiters", (json_int_t)job->other_waiters);
}

json_t *jobs_json(const Admin__Jobs *jobs)
{
    json_t *array = json_array();
    for (size_t i = 0; i < jobs->n_jobs; i++)
        json_array_append_new(array, job_json(jobs->jobs[i]));
    return array;
}

static int cancel_job(struct tool *tool, const Admin__Id *job)
{
    if (!tool_call(tool, "cancel", &job->base, &admin__empty__descriptor))
        return cli_fail(&tool->error);
    if (tool->json)
        return json_print(json_pack("{sI}", "cancelled", (json_int_t)job->id));
    printf("Cancelled job %" PRIu64 ".\n", job->id);
    return EXIT_OK;
}

static int show_jobs(struct tool *tool)
{
    bool cancel = false;
    Admin__Id job = ADMIN__ID__INIT;
    const struct tool_option options[] = {{"cancel", &cancel, NULL, &job.id, parse_count}, {0}};
    int status = tool_parse(tool, options, NULL, false);
    if (status || cancel)
        return status ? status : cancel_job(tool, &job);
    const Admin__Jobs *jobs = tool_call(tool, "jobs", NULL, &admin__jobs__descriptor);
    if (!jobs)
        return cli_fail(&tool->error);
    if (tool->json)
        return json_print(jobs_json(jobs));
    jobs_print(&tool->arena, jobs, stdout);
    return EXIT_OK;
}

int command_jobs(int argc, char **argv)
{
    return tool_run(show_jobs, argc, argv);
}
