/* Aligned tables, whose cells may hold anyone's text. Main thread. */
#ifndef CLIENT_CLI_TOOLS_TEXT_TABLE_H
#define CLIENT_CLI_TOOLS_TEXT_TABLE_H

#include "base/arena.h"

#include <stdio.h>

/* Start from `{arena, columns}`. `columns` has a letter for each: l or r for the side that its
 * cells keep to, or '-' to leave it out. */
struct text_table {
    struct arena *arena;
    const char *columns;
    const char *indent; /* optional */
    struct text_table_cell *cells;
    size_t count;
};

/* Takes a string for each column. */
void text_table_row(struct text_table *table, ...);
void text_table_print(const struct text_table *table, FILE *to);

#endif
