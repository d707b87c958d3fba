#include "client/cli/tools/text_table.h"

#include "client/cli/tools/human.h"

#include <stdarg.h>
#include <string.h>

enum {
    GAP = 2,
    WIDEST_ALIGNED = 48 /* a wider cell pushes its own row out, rather than every row */
};

struct text_table_cell {
    const char *text;
    size_t width;
};

void text_table_row(struct text_table *table, ...)
{
    va_list args;
    va_start(args, table);
    for (const char *column = table->columns; *column; column++) {
        const char *text = va_arg(args, const char *);
        struct text_table_cell cell;
        cell.text = human_text(table->arena, *column == '-' ? "" : text, SIZE_MAX, &cell.width);
        ARENA_PUSH(table->arena, table->cells, table->count, cell);
    }
    va_end(args);
}

static void print_row(const struct text_table *table, const struct text_table_cell *cells,
                      const size_t *widths, FILE *to)
{
    size_t owed = 0; /* spaces, which a line's end does not get */
    fputs(table->indent ? table->indent : "", to);
    for (size_t i = 0; table->columns[i]; i++) {
        size_t spare = widths[i] > cells[i].width ? widths[i] - cells[i].width : 0;
        bool right = table->columns[i] == 'r';
        if (*cells[i].text) {
            fprintf(to, "%*s%s", (int)(owed + (right ? spare : 0)), "", cells[i].text);
            owed = GAP + (right ? 0 : spare);
        } else if (widths[i]) {
            owed += GAP + spare;
        }
    }
    fputc('\n', to);
}

void text_table_print(const struct text_table *table, FILE *to)
{
    size_t columns = strlen(table->columns);
    size_t *widths = arena_array(table->arena, columns, sizeof *widths);
    if (table->arena->failed || !columns)
        return;
    for (size_t i = 0; i < table->count; i++)
        if (table->cells[i].width > widths[i % columns] && table->cells[i].width <= WIDEST_ALIGNED)
            widths[i % columns] = table->cells[i].width;
    for (size_t i = 0; i < table->count; i += columns)
        print_row(table, table->cells + i, widths, to);
}
