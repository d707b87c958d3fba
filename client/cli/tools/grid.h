/* Aligned tables, whose cells may hold anyone's text. Main thread. */
#ifndef CLIENT_CLI_TOOLS_GRID_H
#define CLIENT_CLI_TOOLS_GRID_H

#include "base/arena.h"

#include <stdio.h>

/* Start from `{arena, columns}`. `columns` has a letter for each: l or r for the side that its
 * cells keep to, or '-' to leave it out. */
struct grid {
    struct arena *arena;
    const char *columns;
    const char *indent; /* optional */
    struct grid_cell *cells;
    size_t count;
};

/* Takes a string for each column. */
void grid_row(struct grid *grid, ...);
void grid_print(const struct grid *grid, FILE *to);

#endif
