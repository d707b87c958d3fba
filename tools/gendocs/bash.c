/* Completion for bash. Where it offers nothing, bash offers files. */
#include "tools/gendocs/generate.h"

static char *joined(struct arena *arena, struct strings words, const char *separator)
{
    return strings_join(arena, words.items, words.count, separator);
}

static void add_bash_command(struct buf *out, struct arena *arena,
                             const struct doc_command *command, const char *pattern)
{
    struct strings all = {0};
    buf_printf(out, "    %s)\n        case $previous in\n", pattern);
    for (size_t i = 0; i < command->flag_count; i++) {
        const struct doc_flag *flag = &command->flags[i];
        strings_add(arena, &all, joined(arena, flag->spellings, " "));
        if (*flag->value)
            buf_printf(out, "        %s) words='%s' ;;\n", joined(arena, flag->spellings, " | "),
                       joined(arena, flag->choices, " "));
    }
    strings_add(arena, &all, "--help");
    buf_printf(out,
               "        *) if [[ $current == -* ]]; then words='%s'; else words=%s; fi ;;\n"
               "        esac ;;\n",
               joined(arena, all, " "),
               command->takes_keys
                   ? "$(\"${1/#\\~/$HOME}\" ls --keys 2>/dev/null | cut -c 1-12)"
                   : arena_printf(arena, "'%s'", joined(arena, command->choices, " ")));
}

void write_bash(struct buf *out, struct arena *arena, const struct doc_program *program)
{
    struct strings names = {0};
    buf_printf(out,
               "# shellcheck shell=bash\n_%s() {\n"
               "    local current=$2 previous=$3 words=\n"
               "    if [[ $previous == = ]]; then previous=${COMP_WORDS[COMP_CWORD - 2]}; fi\n"
               "    case $COMP_CWORD:${COMP_WORDS[1]} in\n",
               program->name);
    for (size_t i = 0; i < program->count; i++)
        strings_add(arena, &names, program->commands[i].name);
    if (program->has_commands)
        buf_printf(out, "    1:*) words='%s --help --version' ;;\n", joined(arena, names, " "));
    for (size_t i = 0; i < names.count; i++)
        add_bash_command(out, arena, &program->commands[i],
                         program->has_commands ? arena_printf(arena, "*:%s", names.items[i]) : "*");
    buf_printf(out,
               "    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$current\")\n}\n"
               "complete -o default -F _%s %s\n",
               program->name, program->name);
}
