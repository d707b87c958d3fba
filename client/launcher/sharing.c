#include "client/launcher/sharing.h"

#include "base/text.h"
#include "client/launcher/generated.h"
#include "client/lib/plan/environment.h"
#include "client/lib/plan/planner.h"
#include "proto/aliases.h"
#include "toolchain/arguments.h"
#include "toolchain/debug_options.h"
#include "toolchain/movable.h"

#include <ctype.h>
#include <unistd.h>

enum {
    LONGEST_OUTPUT_NAME = 200 /* tools add to it for their temporary files */
};

/* ---- A toolkit ---- */

/* nvcc finds its files from its own path. Behind a script, that path is no word of the command. */
static bool names_toolkit(const struct launch *launch, struct strings words)
{
    if (launch->family->toolkit_folder || is_toolkit_path(launch->program))
        return is_toolkit_path(launch->program);
    for (size_t i = 0; i < words.count; i++) {
        const char *path = strchr(words.items[i], '/');
        if (path && is_toolkit_path(path))
            return true;
    }
    return false;
}

/* ---- Debug information ---- */

/* An assembler makes debug information itself, and gcc 12 does not hand it every map. */
static bool compiles_only_c(const struct launch *launch, struct strings words)
{
    const char *const *extensions =
        WORDS(".c", ".cc", ".cpp", ".cxx", ".c++", ".C", ".cu", ".o", ".lo", ".a", ".so");
    const struct strings *inputs = &launch->command_line.inputs;
    for (size_t i = 0; i < inputs->count; i++) {
        const char *extension = strrchr(path_name(inputs->items[i]), '.');
        if (!extension || !(matches_any(extension, extensions) || strstr(inputs->items[i], ".so.")))
            return false;
    }
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (i && matches_any(words.items[i - 1], WORDS("-x", "--x")))
            word = matches_any(word, WORDS("c", "c++", "cu")) ? "" : "-xother";
        if (matches_any(word, WORDS("-x*", "--x=*")) &&
            !matches_any(word, WORDS("-x", "-xc", "-xc++", "-x=cu", "--x=cu")))
            return false;
    }
    return true;
}

static bool can_be_slot(const struct launch *launch, const char *folder)
{
    if (*folder != '/' || ends_with(folder, "/") || strstr(folder, "//") || strstr(folder, "/./") ||
        ends_with(folder, "/.") || strstr(folder, "/.."))
        return false;
    return !is_system_path(folder) &&
           folder_name_is_movable(folder, launch->family->words_pass_a_shell);
}

/* Whether a map renames the working folder, which debug information always has. */
static bool maps_working_folder(struct key_sharing *sharing, struct launch *launch)
{
    char cwd[PATH_MAX];
    if (!getcwd(cwd, sizeof cwd))
        return false;
    const char *pwd = environment_other_pwd(cwd);
    if (pwd && !can_be_slot(launch, pwd))
        return false;
    strings_add(&launch->arena, &sharing->debug_folders, cwd);
    if (pwd)
        strings_add(&launch->arena, &sharing->debug_folders, pwd);
    bool covered = false;
    for (size_t i = 0; i < sharing->mapped.count; i++) {
        const char *old = sharing->mapped.items[i];
        if (starts_with("/usr/", old)) /* a map for /u renames the system's headers too */
            return false;
        covered |= starts_with(pwd ? pwd : cwd, old);
    }
    return covered;
}

/* PWD gets a slot, so that the runner finds it where a step has left it in the output. */
static void add_debug_facts(const struct key_sharing *sharing, struct plan *plan)
{
    const struct strings *folders = &sharing->debug_folders;
    for (size_t i = 0; i < folders->count; i++) {
        if (i)
            plan_add_fact(plan, FACT_DEBUG, planner_template(plan, folders->items[i]));
        for (size_t map = 0; map < sharing->mapped.count; map++) {
            const char *old = sharing->mapped.items[map];
            if (starts_with(folders->items[i], old))
                plan_add_fact(plan, FACT_DEBUG,
                              arena_printf(&plan->arena, "%s=%zu:%s", i ? "PWD" : "cwd", map + 1,
                                           folders->items[i] + strlen(old)));
        }
    }
}

/* ---- Names ---- */

static void add_alias(struct plan *plan, Wire__Alias value)
{
    Wire__Alias *alias = arena_copy(&plan->arena, &value, sizeof value);
    if (alias)
        ARENA_PUSH(&plan->arena, plan->context.aliases, plan->context.n_aliases, alias);
}

static bool has_stem(const Wire__Context *context, const char *stem)
{
    for (size_t i = 0; i < context->n_aliases; i++)
        if (!strcmp(context->aliases[i]->actual, stem))
            return true;
    return false;
}

static void add_stems(const struct key_sharing *sharing, struct plan *plan)
{
    for (size_t i = 0; i < sharing->words.count; i++) {
        const char *word = sharing->words.items[i];
        Wire__Alias alias = WIRE__ALIAS__INIT;
        alias.actual = *word == '/' ? generated_stem(&plan->arena, word) : NULL;
        if (!alias.actual || has_stem(&plan->context, alias.actual))
            continue;
        alias.keyed = arena_printf(&plan->arena, "<hash%zu>", plan->context.n_aliases + 1);
        alias.argument = i + 1;
        add_alias(plan, alias);
    }
}

/* Whether no tool, shell or template gives a meaning to any part of the name. */
static bool is_inert(const char *name)
{
    for (const char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && !strchr("._+-", *at))
            return false;
    return *name != '-' && strlen(name) <= LONGEST_OUTPUT_NAME && is_plain_name(name);
}

/* The extension of what the command makes, as it is usually named. NULL if the name may matter. */
static const char *usual_extension(const struct launch *launch, struct strings words)
{
    const struct {
        const char *const *options, *extension;
    } kinds[] = {
        {WORDS("-odir*", "--output-dir*", "-dlink", "--device-link"), NULL},
        {WORDS("-E"), ".i"},
        {WORDS("-S"), ".s"},
        {WORDS("-ptx", "--ptx"), ".ptx"},
        {WORDS("-cubin", "--cubin"), ".cubin"},
        {WORDS("-fatbin", "--fatbin"), ".fatbin"},
        {WORDS("-c", "--compile", "-dc", "--device-c", "-dw", "--device-w"), ".o"},
        {WORDS("-shared", "--shared"), launch->family->link_names_symbols ? NULL : ".so"},
    };
    for (size_t kind = 0; kind < COUNT(kinds); kind++)
        for (size_t i = 0; i < words.count; i++)
            if (*words.items[i] == '-' && matches_any(words.items[i], kinds[kind].options))
                return kinds[kind].extension;
    if (launch->family == &family_ptxas)
        return ".cubin";
    return launch->family->link_names_symbols ? NULL : "";
}

static char *usual_name(struct arena *arena, const char *input, const char *extension)
{
    const char *name = path_name(input);
    const char *dot = strrchr(name, '.');
    int size = (int)(dot ? (size_t)(dot - name) : strlen(name));
    char *usual = arena_printf(arena, "%.*s%s", size, name, extension);
    if (is_inert(usual) && strcmp(usual, name))
        return usual;
    return arena_printf(arena, "a%s", *extension ? extension : ".out");
}

static void add_output(const struct key_sharing *sharing, struct launch *launch, struct plan *plan)
{
    const struct command_line *line = &launch->command_line;
    const char *extension = usual_extension(launch, sharing->words);
    const char *actual = path_name(line->output);
    if (!extension || !is_inert(actual) || starts_with(line->output, "/dev/null"))
        return;
    for (size_t i = 0; i < sharing->words.count; i++) {
        const char *word = sharing->words.items[i];
        if (word + strlen(word) != line->output + strlen(line->output))
            continue;
        if (!ends_with(plan->request.commands[0]->argv[i + 1], actual)) /* it is a folder */
            return;
        Wire__Alias alias = WIRE__ALIAS__INIT;
        alias.keyed = usual_name(&plan->arena, line->inputs.items[0], extension);
        alias.actual = arena_strdup(&plan->arena, actual);
        alias.argument = i + 1;
        alias.output = true;
        add_alias(plan, alias);
    }
}

/* ---- The choice ---- */

/* A depfile has the output's name. Without LIST_MOVABLE_OPTIONS, split debug information, coverage
 * notes and the seeds of LTO may have it too. */
static bool may_rename_output(const struct command_line *line)
{
    return line->output && !line->several_outputs && !line->depfiles.count && !line->from_header &&
           line->inputs.count;
}

void sharing_choose(struct key_sharing *sharing, struct launch *launch, struct plan *plan)
{
    enum relocate_mode setting;
    struct error ignored; /* planner_prepare() reports it */
    if (!planner_read_setting(&setting, &ignored) || setting == RELOCATE_OFF || plan->records_times)
        return;
    const struct command_line *line = &launch->command_line;
    struct debug_options debug = debug_options_read(&launch->arena, sharing->words);
    plan->moves_toolkit = names_toolkit(launch, sharing->words);
    sharing->mapped = debug.mapped;
    sharing->any_output = may_rename_output(line);
    sharing->generated = setting != RELOCATE_EXACT && generated_by_jit(line, sharing->words);
    sharing->maps_debug = !sharing->generated && setting != RELOCATE_FORCE && debug.host &&
                          !debug.device && debug.mapped.count && !debug.other_maps &&
                          compiles_only_c(launch, sharing->words) &&
                          maps_working_folder(sharing, launch);
    /* Mostly planner_prepare() judges these same words, and a hit should not pay for that twice. */
    bool judged_later = setting != RELOCATE_FORCE && (sharing->generated || sharing->maps_debug ||
                                                      !(debug.host || debug.device));
    if (judged_later) {
        sharing->judged = debug.without;
    } else if (!planner_can_move(plan, debug.without.items, debug.without.count)) {
        sharing->any_output = false;
        sharing->generated = false;
    }
    sharing->needs_relocation = judged_later;
}

bool sharing_apply(const struct key_sharing *sharing, struct launch *launch, struct plan *plan)
{
    if (plan->arena.failed || (sharing->needs_relocation && plan->relocation == RELOCATE_OFF))
        return false;
    const struct command_line *line = &launch->command_line;
    if (sharing->maps_debug)
        add_debug_facts(sharing, plan);
    if (sharing->generated && !line->depfiles.count)
        add_stems(sharing, plan);
    if (sharing->any_output && !plan->context.n_aliases)
        add_output(sharing, launch, plan);
    const Wire__Alias *output = aliases_output(&plan->context);
    if (sharing->generated)
        plan_add_fact(plan, FACT_GENERATED, "");
    aliases_swap_request(&plan->arena, &plan->context, &plan->request, ALIAS_TO_KEYED);
    bool renamed = output && strcmp(output->actual, output->keyed);
    return renamed || sharing->generated || sharing->maps_debug || plan->moves_toolkit;
}
