/* Completion for zsh and fish, which show each word's meaning. */
#include "tools/gendocs/generate.h"

#include <string.h>

/* For within single quotes. Each of `special` gets a backslash, and a quote becomes `quote`. */
static char *escaped(struct arena *arena, const char *text, const char *special, const char *quote)
{
    struct buf out = {0};
    for (; *text; text++) {
        buf_puts(&out, strchr(special, *text) ? "\\" : "");
        buf_add(&out, *text == '\'' ? quote : text, *text == '\'' ? strlen(quote) : 1);
    }
    char *copy = arena_strdup(arena, buf_text(&out));
    arena->failed |= out.failed;
    buf_free(&out);
    return copy;
}

static char *for_zsh(struct arena *arena, const char *text)
{
    return escaped(arena, text, "\\[]:$`", "'\\''");
}

static char *for_fish(struct arena *arena, const char *text)
{
    return escaped(arena, text, "\\", "\\'");
}

static char *words_of(struct arena *arena, struct strings choices)
{
    return strings_join(arena, choices.items, choices.count, " ");
}

static const char *zsh_action(struct arena *arena, struct strings choices, bool files)
{
    return choices.count ? arena_printf(arena, "(%s)", words_of(arena, choices))
           : files       ? "_files"
                         : " ";
}

static void add_zsh_command(struct buf *out, struct arena *arena, const struct doc_command *command)
{
    buf_puts(out, "        _arguments -S '--help[Describe this command]'");
    for (size_t i = 0; i < command->flag_count; i++) {
        const struct doc_flag *flag = &command->flags[i];
        for (size_t j = 0; j < flag->spellings.count; j++) {
            const char *spelling = flag->spellings.items[j];
            buf_printf(out, " \\\n            '*%s%s[%s]", spelling,
                       *flag->value && spelling[1] == '-' ? "=" : "",
                       for_zsh(arena, flag->meaning));
            if (*flag->value)
                buf_printf(out, ":%s:%s", for_zsh(arena, flag->value),
                           zsh_action(arena, flag->choices, flag_takes_file(flag)));
            buf_puts(out, "'");
        }
    }
    buf_printf(out, " \\\n            '*:argument:%s'\n",
               command->takes_keys
                   ? "{compadd -- $(${~program} ls --keys 2>/dev/null | cut -c 1-12)}"
                   : zsh_action(arena, command->choices, command->takes_files));
}

void write_zsh(struct buf *out, struct arena *arena, const struct doc_program *program)
{
    const char *name = program->name;
    buf_printf(out, "#compdef %s\n_%s() {\n", name, name);
    if (program->has_commands) {
        buf_puts(out, "    local program=$words[1]\n    local -a verbs=(\n");
        for (size_t i = 0; i < program->count; i++)
            buf_printf(out, "        '%s:%s'\n", program->commands[i].name,
                       for_zsh(arena, program->commands[i].summary));
        buf_puts(out, "    )\n    if (( CURRENT == 2 )); then _describe command verbs; return; fi\n"
                      "    shift words\n    (( CURRENT-- ))\n    case $words[1] in\n");
        for (size_t i = 0; i < program->count; i++) {
            buf_printf(out, "    %s)\n", program->commands[i].name);
            add_zsh_command(out, arena, &program->commands[i]);
            buf_puts(out, "        ;;\n");
        }
        buf_puts(out, "    *) _normal ;;\n    esac\n");
    } else {
        add_zsh_command(out, arena, program->commands);
    }
    /* It is either loaded from $fpath, to complete at once, or sourced. */
    buf_printf(out, "}\nif [[ $funcstack[1] == _%s ]]; then _%s \"$@\"; else compdef _%s %s; fi\n",
               name, name, name, name);
}

static void add_fish_command(struct buf *out, struct arena *arena,
                             const struct doc_command *command, const char *start)
{
    for (size_t i = 0; i < command->flag_count; i++) {
        const struct doc_flag *flag = &command->flags[i];
        buf_puts(out, start);
        for (size_t j = 0; j < flag->spellings.count; j++) {
            const char *spelling = flag->spellings.items[j];
            buf_printf(out, " -%c %s", spelling[1] == '-' ? 'l' : 's',
                       spelling + strspn(spelling, "-"));
        }
        if (*flag->value)
            buf_puts(out, flag_takes_file(flag) ? " -r -F" : " -x");
        if (flag->choices.count)
            buf_printf(out, " -a '%s'", words_of(arena, flag->choices));
        buf_printf(out, " -d '%s'\n", for_fish(arena, flag->meaning));
    }
    if (!command->takes_files)
        buf_printf(out, "%s -f -a '%s'\n", start,
                   command->takes_keys ? "(kerncache ls --keys 2>/dev/null | string sub -l 12)"
                                       : words_of(arena, command->choices));
}

void write_fish(struct buf *out, struct arena *arena, const struct doc_program *program)
{
    const char *start = arena_printf(arena, "complete -c %s", program->name);
    buf_printf(out, "%s -l help -d 'Describe this command'\n", start);
    if (!program->has_commands) {
        add_fish_command(out, arena, program->commands, start);
        return;
    }
    buf_puts(out, "function __kerncache_in\n    set -l words (commandline -opc)\n"
                  "    test \"$words[2]\" = \"$argv[1]\"\nend\n");
    for (size_t i = 0; i < program->count; i++) {
        const struct doc_command *command = &program->commands[i];
        buf_printf(out, "%s -n __kerncache_in -f -a %s -d '%s'\n", start, command->name,
                   for_fish(arena, command->summary));
        add_fish_command(out, arena, command,
                         arena_printf(arena, "%s -n '__kerncache_in %s'", start, command->name));
    }
}
