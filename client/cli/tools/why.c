/* kerncache why */
#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/tools/human.h"
#include "client/cli/tools/text_table.h"
#include "client/cli/tools/views.h"

#include <string.h>

enum {
    USUAL_LIMIT = 20,
    CAUSE_START = 40, /* bytes that a table keeps at either end of a long cause */
    CAUSE_END = 100
};

/* A long cause names a path, and ends with the file's name and what happened to it. */
static const char *short_cause(struct arena *arena, const char *cause)
{
    size_t size = strlen(cause);
    if (size <= CAUSE_START + strlen("...") + CAUSE_END)
        return cause;
    return arena_printf(arena, "%.*s...%s", (int)text_fit(cause, CAUSE_START), cause,
                        cause + text_fit(cause, size - CAUSE_END));
}

static char *miss_text(struct arena *arena, const Admin__Miss *miss)
{
    char *text = *miss->cause
                     ? arena_printf(arena, "%s: %s", miss->outcome, short_cause(arena, miss->cause))
                     : miss->outcome;
    if (!*miss->uncached_reason)
        return text;
    return arena_printf(arena, "%s%s (%s): %s", text, miss->key.len ? "; not stored" : "",
                        miss->uncached_reason, miss->uncached_detail);
}

void misses_print(struct arena *arena, const Admin__Misses *misses, FILE *to)
{
    bool scopes = false;
    for (size_t i = 0; i < misses->n_misses; i++)
        scopes |= strcmp(misses->misses[i]->scope, misses->misses[0]->scope) != 0;
    struct text_table table = {arena, scopes ? "rllll" : "rl-ll"};
    text_table_row(&table, "WHEN", "KEY", "SCOPE", "LABEL", "WHY");
    for (size_t i = 0; i < misses->n_misses; i++) {
        const Admin__Miss *miss = misses->misses[i];
        text_table_row(&table, human_age(arena, wall_ms() - miss->time_ms),
                       miss->key.len ? key_text(arena, miss->key, SHORT_KEY_SIZE) : "-",
                       miss->scope, *miss->label ? miss->label : "-", miss_text(arena, miss));
    }
    if (misses->n_misses)
        text_table_print(&table, to);
    else
        fputs("No recent request missed.\n", to);
}

static json_t *miss_json(const Admin__Miss *miss)
{
    json_t *uncached = *miss->uncached_reason
                           ? json_pack("{so so}", "reason", json_lossy(miss->uncached_reason),
                                       "detail", json_lossy(miss->uncached_detail))
                           : json_null();
    return json_pack("{so so sI sI so so so so so sb}", "key", key_json(miss->key), "label",
                     json_lossy(miss->label), "time_ms", (json_int_t)miss->time_ms, "pid",
                     (json_int_t)miss->pid, "scope", json_lossy(miss->scope), "outcome",
                     json_lossy(miss->outcome), "cause", json_lossy(miss->cause), "nearest",
                     key_json(miss->nearest), "uncached", uncached, "probe", miss->probe);
}

json_t *misses_json(const Admin__Misses *misses)
{
    json_t *array = json_array();
    for (size_t i = 0; i < misses->n_misses; i++)
        json_array_append_new(array, miss_json(misses->misses[i]));
    return array;
}

static int explain(struct tool *tool)
{
    Admin__Question question = ADMIN__QUESTION__INIT;
    question.limit = USUAL_LIMIT;
    bool probes = false;
    const struct tool_option options[] = {
        {"limit", .number = &question.limit, parse_count}, {"probes", &probes}, {0}};
    int status = tool_parse(tool, options, NULL, true);
    if (status)
        return status;
    question.without_probes = !probes;
    question.subjects = tool->argv;
    question.n_subjects = tool->argc;
    const Admin__Misses *misses =
        tool_call(tool, "why", &question.base, &admin__misses__descriptor);
    if (!misses)
        return cli_fail(&tool->error);
    if (tool->json)
        return json_print(misses_json(misses));
    if (misses->n_misses || !tool->argc)
        misses_print(&tool->arena, misses, stdout);
    else
        puts("No recent miss has that key or label.");
    if (misses->probes_left_out)
        printf("Probes left out: %s. --probes lists them.\n",
               human_count(&tool->arena, misses->probes_left_out));
    return EXIT_OK;
}

int command_why(int argc, char **argv)
{
    return tool_run(explain, argc, argv);
}
