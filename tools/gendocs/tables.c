/* The tables of commands, settings and variables, as the writers take them. */
#include "base/text.h"
#include "daemon/core/settings.h"
#include "tools/gendocs/generate.h"

const struct doc_variable variable_table[] = {
#define SECTION(title, introduction) {.section = (title), .meaning = (introduction)},
#define VARIABLE(spellings, usual, text, more) \
    {.names = (spellings), .preset = (usual), .meaning = (text), .page = (more)},
#include "tools/gendocs/variables.def"
    {0}};

/* The words of a text that ends like "...: a, b (the default) or c", and none for any other. */
static struct strings choices_in(struct arena *arena, const char *text)
{
    const char *colon = strrchr(text, ':'), *at = colon ? colon + 1 : text;
    struct strings words = {0};
    for (bool last = false;;) {
        at += *at == ' ';
        size_t size = strspn(at, "abcdefghijklmnopqrstuvwxyz0123456789+-_");
        strings_add(arena, &words, arena_strndup(arena, at, size));
        at += size;
        if (starts_with(at, " (") && strchr(at, ')'))
            at = strchr(at, ')') + 1;
        if (size && last && !*at)
            return words;
        if (!size || last || (*at != ',' && !starts_with(at, " or ")))
            return (struct strings){0};
        last = *at != ',';
        at += last ? strlen(" or") : 1;
    }
}

static void add_flag(struct arena *arena, struct doc_command *command, const char *head,
                     const char *meaning, const char *preset)
{
    struct doc_flag flag = {.value = "", meaning, preset, ""};
    while (*head == '-') {
        size_t size = strcspn(head, ", [");
        strings_add(arena, &flag.spellings, arena_strndup(arena, head, size));
        head += size + strspn(head + size, ", ");
    }
    *(*head == '[' ? &flag.optional : &flag.value) = head;
    if (*flag.value)
        flag.choices =
            strchr(head, '|') ? strings_split(arena, head, '|') : choices_in(arena, meaning);
    ARENA_PUSH(arena, command->flags, command->flag_count, flag);
}

static void add_command(struct arena *arena, struct doc_program *program,
                        struct doc_command command, const char *options)
{
    struct strings lines = strings_split(arena, options, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *tab = strchr(line, '\t');
        if (tab)
            add_flag(arena, &command, arena_strndup(arena, line, tab - line), tab + 1, "");
    }
    command.choices = choices_in(arena, command.summary);
    command.takes_keys = strstr(command.usage, "[KEY");
    for (const char *const *word =
             (const char *[]){"FILE", "SOURCE", "HEADER", "COMMAND", "DIR", NULL};
         *word; word++)
        command.takes_files |= strstr(command.usage, *word) != NULL;
    ARENA_PUSH(arena, program->commands, program->count, command);
}

struct doc_program read_commands(struct arena *arena)
{
    struct doc_program program = {"kerncache", .has_commands = true};
#define COMMAND(name, where, usage, summary, options) \
    add_command(arena, &program, (struct doc_command){#name, usage, summary}, options);
#include "client/cli/commands.def"
    return program;
}

struct doc_program read_settings(struct arena *arena, bool with_other_flags)
{
    struct doc_program program = {"kerncached"};
    struct doc_command command = {program.name};
    if (with_other_flags) {
        add_flag(arena, &command, "--config FILE", "Read settings from this file", "");
        add_flag(arena, &command, "--optional-config FILE", "The same, if the file exists", "");
        add_flag(arena, &command, "--version", "Print the release", "");
    }
    for (const struct setting *setting = setting_table; setting->name; setting++)
        add_flag(arena, &command,
                 arena_printf(arena, "--%s %s", setting->name, setting->type->placeholder),
                 setting->meaning, setting->preset);
    ARENA_PUSH(arena, program.commands, program.count, command);
    return program;
}

bool flag_takes_file(const struct doc_flag *flag)
{
    return matches_any(flag->value, (const char *[]){"FILE*", "DIR*", "PATH*", "OUT*", "CC", NULL});
}
