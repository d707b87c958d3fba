#include "daemon/history/request_fields.h"

#include "base/digest.h"
#include "base/text.h"
#include "proto/facts.h"
#include "proto/template_text.h"

#include <stdlib.h>

struct field_collector {
    struct arena *arena;
    const Wire__Context *context;
    struct request_fields fields;
};

static void add(struct field_collector *collector, struct request_field field)
{
    if (!field.shown)
        field.shown = field.value;
    ARENA_PUSH(collector->arena, collector->fields.items, collector->fields.count, field);
}

static struct request_field from_template(struct field_collector *collector,
                                          enum request_field_kind kind, const char *name,
                                          const char *template)
{
    struct request_field field = {.kind = kind, .name = name};
    field.value = describe_template(collector->arena, template, NULL, false);
    if (collector->context)
        field.shown = describe_template(collector->arena, template, collector->context, false);
    return field;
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

/* The part of a flag without its value: "-DN" of "-DN=1", and "-O" of "-O2". */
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
            add(collector, from_template(collector, FIELD_PROGRAM, "", command->argv[0]));
            continue;
        }
        const char *flag = command->argv[i];
        if (i + 1 < command->n_argv && takes_value(flag))
            flag = arena_printf(collector->arena, "%s %s", flag, command->argv[++i]);
        struct request_field field = from_template(collector, FIELD_ARGUMENT, NULL, flag);
        field.name = flag_name(collector->arena, field.value);
        add(collector, field);
    }
}

static void add_fact(struct field_collector *collector, const Wire__Fact *fact)
{
    struct arena *arena = collector->arena;
    const char *space = strcmp(fact->name, FACT_INPUT) ? NULL : strrchr(fact->value, ' ');
    if (space)
        add(collector,
            (struct request_field){.kind = FIELD_SOURCE,
                                   .name = arena_strndup(arena, fact->value, space - fact->value),
                                   .value = arena_strdup(arena, space + 1)});
    else
        add(collector,
            from_template(collector, FIELD_FACT, arena_strdup(arena, fact->name), fact->value));
}

int request_fields_compare(const struct request_field *a, const struct request_field *b,
                           bool values)
{
    int order = a->kind == b->kind ? strcmp(a->name, b->name) : (int)a->kind - (int)b->kind;
    return order || !values ? order : strcmp(a->value, b->value);
}

static int in_order(const void *a, const void *b)
{
    return request_fields_compare(a, b, true);
}

struct request_fields request_fields_of(struct arena *arena, const Wire__Request *request,
                                        const Wire__Context *context)
{
    struct field_collector collector = {.arena = arena, .context = context};
    for (size_t i = 0; i < request->n_sources; i++) {
        const Wire__Source *source = request->sources[i];
        size_t size = source->digest.len < DIGEST_SIZE ? source->digest.len : DIGEST_SIZE;
        add(&collector, (struct request_field){
                            .kind = FIELD_SOURCE,
                            .name = arena_strdup(arena, source->name),
                            .value = arena_strdup(arena, hex(source->digest.data, size).text)});
    }
    for (size_t i = 0; i < request->n_commands; i++)
        add_command(&collector, request->commands[i]);
    for (size_t i = 0; i < request->n_environment; i++) {
        const char *variable = request->environment[i];
        size_t size = strcspn(variable, "=");
        add(&collector,
            from_template(&collector, FIELD_VARIABLE, arena_strndup(arena, variable, size),
                          variable + size + !!variable[size]));
    }
    for (size_t i = 0; i < request->n_facts; i++)
        add_fact(&collector, request->facts[i]);
    if (collector.fields.count)
        qsort(collector.fields.items, collector.fields.count, sizeof *collector.fields.items,
              in_order);
    return collector.fields;
}
