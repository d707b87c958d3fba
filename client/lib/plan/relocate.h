/* Turns the paths in a plan's arguments into slots, so that the key does not depend on them. Each
 * returns a template in the plan's arena. One thread per plan. */
#ifndef CLIENT_LIB_PLAN_RELOCATE_H
#define CLIENT_LIB_PLAN_RELOCATE_H

#include "client/lib/plan/plan.h"

char *relocate_argument(struct plan *plan, const char *argument, const char *previous);

/* The slot of a program in bin/ is the folder above, which has its headers and libraries. */
char *relocate_program(struct plan *plan, const char *path);

/* For NAME=FOLDER:FOLDER, and for a variable that holds no paths. */
char *relocate_variable(struct plan *plan, const char *variable, bool has_paths);

/* Puts into the key how the slots lie in each other, for outputs that show paths from a slot on. */
void relocate_add_layout(struct plan *plan);

#endif
