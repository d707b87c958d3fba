#include "daemon/history/request_diff.h"

#include "base/digest.h"
#include "base/text.h"
#include "proto/facts.h"
#include "proto/template_text.h"

#include <stdlib.h>

struct field_collector {
    struct arena *arena;
    const Wire__Context *context;
    struct traits traits;
};

static void add(struct field_collector *collector, struct trait trait)
{
    trait.shown = trait.shown ? trait.shown : trait.value;
    ARENA_PUSH(collector->arena, collector->traits.items, collector->traits.count, trait);
}

static struct trait from_template(struct field_collector *collector, enum trait_kind kind,
                                  const char *name, const char *template)
{
    return (struct trait){kind, name, describe_template(collector->arena, template, NULL, false),
                          collector->context ? describe_template(collector->arena, template,
                                                                 collector->context, false)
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

static void add_command(struct field_collector *collector, const Wire__Command *command)
{
    for (size_t i = 0; i < command->n_argv; i++) {
        if (!i) {
            add(collector, from_template(collector, TRAIT_PROGRAM, "", command->argv[0]));
            continue;
        }
        const char *flag = command->argv[i];
        if (i + 1 < command->n_argv && takes_value(flag))
            flag = arena_printf(collector->arena, "%s %s", flag, command->argv[++i]);
        struct trait trait = from_template(collector, TRAIT_ARGUMENT, NULL, flag);
        trait.name = flag_name(collector->arena, trait.value);
        add(collector, trait);
    }
}

static void add_fact(struct field_collector *collector, const Wire__Fact *fact)
{
    struct arena *arena = collector->arena;
    const char *space = strcmp(fact->name, FACT_INPUT) ? NULL : strrchr(fact->value, ' ');
    if (space)
        add(collector,
            (struct trait){TRAIT_SOURCE, arena_strndup(arena, fact->value, space - fact->value),
                           arena_strdup(arena, space + 1)});
    else
        add(collector,
            from_template(collector, TRAIT_FACT, arena_strdup(arena, fact->name), fact->value));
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
    struct field_collector collector = {arena, context};
    for (size_t i = 0; i < request->n_sources; i++) {
        const Wire__Source *source = request->sources[i];
        size_t size = source->digest.len < DIGEST_SIZE ? source->digest.len : DIGEST_SIZE;
        add(&collector, (struct trait){TRAIT_SOURCE, arena_strdup(arena, source->name),
                                       arena_strdup(arena, hex(source->digest.data, size).text)});
    }
    for (size_t i = 0; i < request->n_commands; i++)
        add_command(&collector, request->commands[i]);
    for (size_t i = 0; i < request->n_environment; i++) {
        const char *variable = request->environment[i];
        size_t size = strcspn(variable, "=");
        add(&collector,
            from_template(&collector, TRAIT_VARIABLE, arena_strndup(arena, variable, size),
                          variable + size + !!variable[size]));
    }
    for (size_t i = 0; i < request->n_facts; i++)
        add_fact(&collector, request->facts[i]);
    if (collector.traits.count)
        qsort(collector.traits.items, collector.traits.count, sizeof *collector.traits.items,
              in_order);
    return collector.traits;
}
