#include "client/cli/tools/grid.h"

#include "client/cli/tools/human.h"

#include <stdarg.h>
#include <string.h>

enum {
    GAP = 2,
    WIDEST_ALIGNED = 48 /* a wider cell pushes its own row out, rather than every row */
};

struct grid_cell {
    const char *text;
    size_t width;
};

void grid_row(struct grid *grid, ...)
{
    va_list args;
    va_start(args, grid);
    for (const char *column = grid->columns; *column; column++) {
        const char *text = va_arg(args, const char *);
        struct grid_cell cell;
        cell.text = human_text(grid->arena, *column == '-' ? "" : text, SIZE_MAX, &cell.width);
        ARENA_PUSH(grid->arena, grid->cells, grid->count, cell);
    }
    va_end(args);
}

static void print_row(const struct grid *grid, const struct grid_cell *cells, const size_t *widths,
                      FILE *to)
{
    size_t owed = 0; /* spaces, which a line's end does not get */
    fputs(grid->indent ? grid->indent : "", to);
    for (size_t i = 0; grid->columns[i]; i++) {
        size_t spare = widths[i] > cells[i].width ? widths[i] - cells[i].width : 0;
        bool right = grid->columns[i] == 'r';
        if (*cells[i].text) {
            fprintf(to, "%*s%s", (int)(owed + (right ? spare : 0)), "", cells[i].text);
            owed = GAP + (right ? 0 : spare);
        } else if (widths[i]) {
            owed += GAP + spare;
        }
    }
    fputc('\n', to);
}

void grid_print(const struct grid *grid, FILE *to)
{
    size_t columns = strlen(grid->columns);
    size_t *widths = arena_array(grid->arena, columns, sizeof *widths);
    if (grid->arena->failed || !columns)
        return;
    for (size_t i = 0; i < grid->count; i++)
        if (grid->cells[i].width > widths[i % columns] && grid->cells[i].width <= WIDEST_ALIGNED)
            widths[i % columns] = grid->cells[i].width;
    for (size_t i = 0; i < grid->count; i += columns)
        print_row(grid, grid->cells + i, widths, to);
}
