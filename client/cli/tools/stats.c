/* kerncache stats */
#include "base/text.h"
#include "client/cli/tools/human.h"
#include "client/cli/tools/text_table.h"
#include "client/cli/tools/views.h"

#include <inttypes.h>

#define UNIT(unit) ADMIN__FIGURE__UNIT__##unit

uint64_t stats_figure(const Admin__Stats *stats, const char *name)
{
    for (size_t i = 0; i < stats->n_figures; i++)
        if (!strcmp(stats->figures[i]->name, name))
            return stats->figures[i]->value;
    return 0;
}

static double hit_rate(const Admin__Stats *stats)
{
    uint64_t requests = stats_figure(stats, "requests");
    uint64_t served = stats_figure(stats, "hits") + stats_figure(stats, "joined");
    return requests ? (double)served / (double)requests : 0;
}

char *stats_hit_rate(struct arena *arena, const Admin__Stats *stats)
{
    if (!stats_figure(stats, "requests"))
        return "-";
    int permille = (int)(hit_rate(stats) * 1000 + 1e-9); /* down, so that 100% means all */
    return arena_printf(arena, "%d.%d%%", permille / 10, permille % 10);
}

static json_t *figures_json(Admin__Figure *const *figures, size_t count)
{
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++)
        json_object_set_new(object, figures[i]->name, json_integer((json_int_t)figures[i]->value));
    return object;
}

json_t *stats_json(const Admin__Stats *stats)
{
    json_t *object = figures_json(stats->figures, stats->n_figures);
    json_object_set_new(object, "hit_rate", json_real(hit_rate(stats)));
    json_object_set_new(object, "uncached", figures_json(stats->uncached, stats->n_uncached));
    json_object_set_new(object, "release", json_lossy(stats->release));
    json_object_set_new(object, "cache_dir", json_lossy(stats->cache_dir));
    json_object_set_new(object, "pid", json_integer(stats->pid));
    return object;
}

/* The name without its unit. */
static char *stem_of(struct arena *arena, const Admin__Figure *figure)
{
    size_t size = strlen(figure->name);
    size -= ends_with(figure->name, "_ms") ? strlen("_ms") : 0;
    size -= ends_with(figure->name, "_bytes") ? strlen("_bytes") : 0;
    return arena_strndup(arena, figure->name, size);
}

static void add_figure(struct text_table *table, const Admin__Figure *figure)
{
    struct arena *arena = table->arena;
    char *value = starts_with(figure->name, "max_") && !figure->value ? "none"
                  : figure->unit == UNIT(BYTES)        ? human_size(arena, figure->value)
                  : figure->unit == UNIT(MILLISECONDS) ? human_duration(arena, figure->value)
                                                       : human_count(arena, figure->value);
    text_table_row(table, arena_printf(arena, "  %s", stem_of(arena, figure)), value, figure->help);
}

static void print_table(struct arena *arena, const Admin__Stats *stats, bool all)
{
    static const char *const always[] = {"requests", "hits", "joined", "builds", "saved_ms", NULL};
    printf("kerncached %s, pid %u, in %s\n\n", human_text(arena, stats->release, SIZE_MAX, NULL),
           stats->pid, human_text(arena, stats->cache_dir, SIZE_MAX, NULL));
    struct text_table table = {arena, "lrl"};
    text_table_row(&table, "Since the start", "", "");
    text_table_row(&table, "  hit rate", stats_hit_rate(arena, stats),
                   "Requests that were hits or joined");
    for (size_t i = 0; i < stats->n_figures; i++) {
        const Admin__Figure *figure = stats->figures[i];
        if (figure->total && (all || figure->value || matches_any(figure->name, always)))
            add_figure(&table, figure);
    }
    for (size_t i = 0, shown = 0; i < stats->n_uncached; i++) {
        if (!all && !stats->uncached[i]->value)
            continue;
        if (!shown++) {
            text_table_row(&table, "", "", "");
            text_table_row(&table, "Not cached", "", "");
        }
        add_figure(&table, stats->uncached[i]);
    }
    text_table_row(&table, "", "", "");
    text_table_row(&table, "Now", "", "");
    for (size_t i = 0; i < stats->n_figures; i++)
        if (!stats->figures[i]->total)
            add_figure(&table, stats->figures[i]);
    text_table_print(&table, stdout);
}

static void print_metric(struct arena *arena, const Admin__Figure *figure)
{
    const char *stem = strcmp(figure->name, "bytes") ? stem_of(arena, figure) : "store";
    const char *name = arena_printf(arena, "kerncache_%s%s%s", stem,
                                    figure->unit == UNIT(BYTES)          ? "_bytes"
                                    : figure->unit == UNIT(MILLISECONDS) ? "_seconds"
                                                                         : "",
                                    figure->total ? "_total" : "");
    printf("# HELP %s %s\n# TYPE %s %s\n", name, figure->help, name,
           figure->total ? "counter" : "gauge");
    if (figure->unit == UNIT(MILLISECONDS))
        printf("%s %" PRIu64 ".%03" PRIu64 "\n", name, figure->value / 1000, figure->value % 1000);
    else
        printf("%s %" PRIu64 "\n", name, figure->value);
}

static void print_metrics(struct arena *arena, const Admin__Stats *stats)
{
    for (size_t i = 0; i < stats->n_figures; i++)
        print_metric(arena, stats->figures[i]);
    printf("# HELP kerncache_uncached_total Builds and commands that were not stored\n"
           "# TYPE kerncache_uncached_total counter\n");
    for (size_t i = 0; i < stats->n_uncached; i++)
        printf("kerncache_uncached_total{reason=\"%s\"} %" PRIu64 "\n", stats->uncached[i]->name,
               stats->uncached[i]->value);
    printf("# HELP kerncache_build_info The daemon's release\n# TYPE kerncache_build_info gauge\n"
           "kerncache_build_info{version=\"%s\"} 1\n",
           stats->release);
}

static int show_stats(struct tool *tool)
{
    bool prometheus = false, all = false;
    const struct tool_option options[] = {{"prometheus", &prometheus}, {"all", &all}, {0}};
    int status = tool_parse(tool, options, NULL, false);
    if (status)
        return status;
    if (prometheus && tool->json)
        return cli_usage("--prometheus and --json do not go together");
    const Admin__Stats *stats = tool_call(tool, "stats", NULL, &admin__stats__descriptor);
    if (!stats)
        return cli_fail(&tool->error);
    if (tool->json)
        return json_print(stats_json(stats));
    if (prometheus)
        print_metrics(&tool->arena, stats);
    else
        print_table(&tool->arena, stats, all);
    return EXIT_OK;
}

int command_stats(int argc, char **argv)
{
    return tool_run(show_stats, argc, argv);
}
