/* docs/variables.md */
#include "tools/gendocs/generate.h"

#include <string.h>

static void add_variable(struct buf *out, const struct doc_variable *variable)
{
    buf_printf(out, "| %s | %s | %s.", variable->names, variable->preset, variable->meaning);
    if (*variable->page)
        buf_printf(out, " See [%.*s](%s).", (int)strcspn(variable->page, "#"), variable->page,
                   variable->page);
    buf_puts(out, " |\n");
}

void write_variables_page(struct buf *out)
{
    buf_puts(out, "<!-- The build makes this page from tools/gendocs/variables.def. -->\n"
                  "# Environment variables\n\n"
                  "This page lists the variables that steer kerncache, and those that it sets. You "
                  "need none of them to get started.\nThe daemon's limits, such as the size of the "
                  "cache, are [settings in a file](configuration.md) instead.\n");
    for (const struct doc_variable *row = variable_table; row->meaning; row++) {
        if (row->section)
            buf_printf(out, "\n## %s\n\n%s\n\n| Variable | Default | Meaning |\n|---|---|---|\n",
                       row->section, row->meaning);
        else
            add_variable(out, row);
    }
}
