/* The tables of commands and settings, as programs. */
#include "base/text.h"
#include "daemon/core/settings.h"
#include "tools/gendocs/generate.h"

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

static void add_flag(struct arena *arena, struct verb *verb, const char *head, const char *meaning,
                     const char *preset)
{
    struct flag flag = {.value = "", meaning, preset, ""};
    while (*head == '-') {
        size_t size = strcspn(head, ", [");
        strings_add(arena, &flag.spellings, arena_strndup(arena, head, size));
        head += size + strspn(head + size, ", ");
    }
    *(*head == '[' ? &flag.optional : &flag.value) = head;
    if (*flag.value)
        flag.choices =
            strchr(head, '|') ? strings_split(arena, head, '|') : choices_in(arena, meaning);
    ARENA_PUSH(arena, verb->flags, verb->flag_count, flag);
}

static void add_command(struct arena *arena, struct program *program, struct verb verb,
                        const char *options)
{
    struct strings lines = strings_split(arena, options, '\n');
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *tab = strchr(line, '\t');
        if (tab)
            add_flag(arena, &verb, arena_strndup(arena, line, tab - line), tab + 1, "");
    }
    verb.choices = choices_in(arena, verb.summary);
    verb.takes_keys = strstr(verb.usage, "[KEY");
    for (const char *const *word =
             (const char *[]){"FILE", "SOURCE", "HEADER", "COMMAND", "DIR", NULL};
         *word; word++)
        verb.takes_files |= strstr(verb.usage, *word) != NULL;
    ARENA_PUSH(arena, program->verbs, program->count, verb);
}

struct program read_commands(struct arena *arena)
{
    struct program program = {"kerncache", .has_commands = true};
#define COMMAND(name, where, usage, summary, options) \
    add_command(arena, &program, (struct verb){#name, usage, summary}, options);
#include "client/cli/commands.def"
    return program;
}

struct program read_settings(struct arena *arena, bool with_other_flags)
{
    struct program program = {"kerncached"};
    struct verb verb = {program.name};
    if (with_other_flags) {
        add_flag(arena, &verb, "--config FILE", "Read settings from this file", "");
        add_flag(arena, &verb, "--optional-config FILE", "The same, if the file exists", "");
        add_flag(arena, &verb, "--version", "Print the release", "");
    }
    for (const struct setting *setting = setting_table; setting->name; setting++)
        add_flag(arena, &verb,
                 arena_printf(arena, "--%s %s", setting->name, setting->type->placeholder),
                 setting->meaning, setting->preset);
    ARENA_PUSH(arena, program.verbs, program.count, verb);
    return program;
}

bool flag_takes_file(const struct flag *flag)
{
    return matches_any(flag->value, (const char *[]){"FILE*", "DIR*", "PATH*", "OUT*", "CC", NULL});
}
