/* The daemon's replies as tables and as JSON, for their own commands and for `top`. Main thread. */
#ifndef CLIENT_CLI_TOOLS_VIEWS_H
#define CLIENT_CLI_TOOLS_VIEWS_H

#include "client/cli/tools/tool.h"

uint64_t stats_figure(const Admin__Stats *stats, const char *name); /* 0 if it has none */
char *stats_hit_rate(struct arena *arena, const Admin__Stats *stats);
json_t *stats_json(const Admin__Stats *stats);

void jobs_print(struct arena *arena, const Admin__Jobs *jobs, FILE *to);
json_t *jobs_json(const Admin__Jobs *jobs);

void misses_print(struct arena *arena, const Admin__Misses *misses, FILE *to);
json_t *misses_json(const Admin__Misses *misses);

#endif
