/* Manual pages, in roff. */
#include "base/text.h"
#include "tools/gendocs/generate.h"

static void add_part(struct buf *out, const char *text, size_t size)
{
    for (const char *end = text + size; text < end; text++) {
        const char *escape = *text == '\\'   ? "\\e"
                             : *text == '-'  ? "\\-"
                             : *text == '\'' ? "\\(aq"
                             : *text == '"'  ? "\\(dq"
                             : *text == '~'  ? "\\(ti"
                                             : NULL;
        buf_add(out, escape ? escape : text, escape ? strlen(escape) : 1);
    }
}

static void add_text(struct buf *out, const char *text)
{
    add_part(out, text, strlen(text));
}

/* Starts a line, and sets in bold what backticks enclose. */
static void add_marked_line(struct buf *out, const char *text)
{
    buf_puts(out, "\n\\&");
    for (bool bold = true;; bold = !bold) {
        size_t size = strcspn(text, "`");
        add_part(out, text, size);
        if (!text[size])
            return;
        buf_puts(out, bold ? "\\fB" : "\\fR");
        text += size + 1;
    }
}

static void add_in_font(struct buf *out, char font, const char *text)
{
    buf_printf(out, "\\f%c", font);
    add_text(out, text);
    buf_puts(out, "\\fR");
}

static void add_sentence(struct buf *out, const char *text)
{
    buf_puts(out, "\n\\&");
    add_text(out, text);
    buf_puts(out, ".");
}

/* With `as_keys`, as the configuration file spells them. */
static void add_flags(struct buf *out, const struct doc_command *command, bool as_keys)
{
    for (size_t i = 0; i < command->flag_count; i++) {
        const struct doc_flag *flag = &command->flags[i];
        buf_puts(out, "\n.TP\n");
        for (size_t j = 0; j < flag->spellings.count; j++) {
            buf_puts(out, j ? ", " : "");
            add_in_font(out, 'B', flag->spellings.items[j] + (as_keys ? strlen("--") : 0));
        }
        add_text(out, flag->optional);
        if (*flag->value) {
            buf_puts(out, as_keys ? " = " : " ");
            add_in_font(out, 'I', flag->value);
        }
        add_sentence(out, flag->meaning);
        if (*flag->preset) {
            buf_puts(out, "\nDefault: ");
            add_in_font(out, 'B', flag->preset);
        }
    }
}

static void add_commands(struct buf *out, struct doc_program program)
{
    for (size_t i = 0; i < program.count; i++) {
        const struct doc_command *command = &program.commands[i];
        buf_printf(out, "\n.SS %s\n\\fBkerncache %s\\fR", command->name, command->name);
        buf_puts(out, *command->usage ? " " : "");
        add_text(out, command->usage);
        buf_puts(out, "\n.PP");
        add_sentence(out, command->summary);
        add_flags(out, command, false);
    }
}

static void add_variables(struct buf *out)
{
    for (const struct doc_variable *row = variable_table; row->meaning; row++) {
        if (row->section) {
            buf_printf(out, "\n.SS %s", row->section);
            add_marked_line(out, row->meaning);
            continue;
        }
        buf_puts(out, "\n.TP");
        add_marked_line(out, row->names);
        add_marked_line(out, row->meaning);
        buf_puts(out, ".");
        if (*row->preset) {
            buf_puts(out, "\nDefault:");
            add_marked_line(out, row->preset);
        }
    }
}

static bool skip_marker(const char **at, const char *marker)
{
    bool found = starts_with(*at, marker);
    *at += found ? strlen(marker) : 0;
    return found;
}

void write_manual(struct buf *out, struct arena *arena, const char *template)
{
    struct doc_program commands = read_commands(arena), daemon = read_settings(arena, false);
    while (*template && !arena->failed) {
        if (skip_marker(&template, "@VERSION@"))
            buf_puts(out, KERNCACHE_VERSION);
        else if (skip_marker(&template, "\n@COMMANDS@"))
            add_commands(out, commands);
        else if (skip_marker(&template, "\n@FLAGS@"))
            add_flags(out, daemon.commands, false);
        else if (skip_marker(&template, "\n@SETTINGS@"))
            add_flags(out, daemon.commands, true);
        else if (skip_marker(&template, "\n@VARIABLES@"))
            add_variables(out);
        else
            buf_add(out, template ++, 1);
    }
}
