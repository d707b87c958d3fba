#include "daemon/history/request_diff.h"

#include "base/digest.h"
#include "base/text.h"
#include "proto/facts.h"
#include "proto/template_text.h"

#include <stdlib.h>

struct reader {
    struct arena *arena;
    const Wire__Context *context;
    struct traits traits;
};

static void add(struct reader *reader, struct trait trait)
{
    trait.shown = trait.shown ? trait.shown : trait.value;
    ARENA_PUSH(reader->arena, reader->traits.items, reader->traits.count, trait);
}

static struct trait from_template(struct reader *reader, enum trait_kind kind, const char *name,
                                  const char *template)
{
    return (struct trait){kind, name, describe_template(reader->arena, template, NULL, false),
                          reader->context
                              ? describe_template(reader->arena, template, reader->context, false)
                              : NULL};
}

static bool takes_value(const char *flag)
{
    static const char *const flags[] = {"-D",
                                        "-U",
                                        "-I",
                                        "-L",
                                        "-l",
                                        "-o",
                                        "-x",
                                        "-MF",
                                        "-MT",
                                        "-MQ",
                                        "-include",
                                        "-isystem",
                                        "-iquote",
                                        "-idirafter",
                                        "-arch",
                                        "-code",
                                        "-gencode",
                                        "-ccbin",
                                        "-std",
                                        "-target",
                                        "--sysroot",
                                        "-Xlinker",
                                        "-Xptxas",
                                        "-Xcompiler",
                                        "-Xclang",
                                        "-Xcudafe",
                                        "-Xfatbin",
                                        "--generate-code",
                                        "--compiler-options",
                                        NULL};
    return matches_any(flag, flags);
}

/* What stays when a flag's value changes. */
static char *flag_name(struct arena *arena, const char *flag)
{
    static const char *const short_ones[] = {"-O*", "-I*", "-L*", "-l*", NULL};
    if (*flag != '-')
        return "";
    if (matches_any(flag, short_ones))
        return arena_strndup(arena, flag, 2);
    return arena_strndup(arena, flag, strcspn(flag, starts_with(flag, "-D") ? "=" : "= "));
}

static void add_command(struct reader *reader, const Wire__Command *command)
{
    for (size_t i = 0; i < command->n_argv; i++) {
        if (!i) {
            add(reader, from_template(reader, TRAIT_PROGRAM, "", command->argv[0]));
            continue;
        }
        const char *flag = command->argv[i];
        if (i + 1 < command->n_argv && takes_value(flag))
            flag = arena_printf(reader->arena, "%s %s", flag, command->argv[++i]);
        struct trait trait = from_template(reader, TRAIT_ARGUMENT, NULL, flag);
        trait.name = flag_name(reader->arena, trait.value);
        add(reader, trait);
    }
}

static void add_fact(struct reader *reader, const Wire__Fact *fact)
{
    struct arena *arena = reader->arena;
    const char *space = strcmp(fact->name, FACT_INPUT) ? NULL : strrchr(fact->value, ' ');
    if (space)
        add(reader,
            (struct trait){TRAIT_SOURCE, arena_strndup(arena, fact->value, space - fact->value),
                           arena_strdup(arena, space + 1)});
    else
        add(reader,
            from_template(reader, TRAIT_FACT, arena_strdup(arena, fact->name), fact->value));
}

int trait_compare(const struct trait *a, const struct trait *b, bool values)
{
    int order = a->kind == b->kind ? strcmp(a->name, b->name) : (int)a->kind - (int)b->kind;
    return order || !values ? order : strcmp(a->value, b->value);
}

static int in_order(const void *a, const void *b)
{
    return trait_compare(a, b, true);
}

struct traits traits_of(struct arena *arena, const Wire__Request *request,
                        const Wire__Context *context)
{
    struct reader reader = {arena, context};
    for (size_t i = 0; i < request->n_sources; i++) {
        const Wire__Source *source = request->sources[i];
        size_t size = source->digest.len < DIGEST_SIZE ? source->digest.len : DIGEST_SIZE;
        add(&reader, (struct trait){TRAIT_SOURCE, arena_strdup(arena, source->name),
                                    arena_strdup(arena, hex(source->digest.data, size).text)});
    }
    for (size_t i = 0; i < request->n_commands; i++)
        add_command(&reader, request->commands[i]);
    for (size_t i = 0; i < request->n_environment; i++) {
        const char *variable = request->environment[i];
        size_t size = strcspn(variable, "=");
        add(&reader, from_template(&reader, TRAIT_VARIABLE, arena_strndup(arena, variable, size),
                                   variable + size + !!variable[size]));
    }
    for (size_t i = 0; i < request->n_facts; i++)
        add_fact(&reader, request->facts[i]);
    if (reader.traits.count)
        qsort(reader.traits.items, reader.traits.count, sizeof *reader.traits.items, in_order);
    return reader.traits;
}
