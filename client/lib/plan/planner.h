/* Puts commands into a plan, with their paths relocated and the environment and host facts that
 * they depend on. One thread per plan. */
#ifndef CLIENT_LIB_PLAN_PLANNER_H
#define CLIENT_LIB_PLAN_PLANNER_H

#include "client/lib/plan/plan.h"

bool planner_read_setting(enum relocate_mode *mode, struct error *error); /* KERNCACHE_RELOCATE */

/* Whether these arguments, and those that variables add, are known to be safe to relocate. */
bool planner_can_move(struct plan *plan, char *const *arguments, size_t count);

/* Call once, before any command is added, with all their arguments. Decides on relocation, and adds
 * the facts about the host and the environment that counts. Unless `detached`, commands run in the
 * caller's folder. */
bool planner_prepare(struct plan *plan, char *const *arguments, size_t count, bool detached,
                     struct error *error);

/* The next three add to the last command started. */
void planner_start_command(struct plan *plan, const char *program);
void planner_add_arguments(struct plan *plan, char *const *arguments, size_t count);
void planner_add_template(struct plan *plan, const char *template);

/* The template for a path, as planner_add_arguments() would make it. */
char *planner_template(struct plan *plan, const char *path);

/* Checks the plan against the limits. */
bool planner_finish(struct plan *plan, struct error *error);

#endif
