#include "client/launcher/describe.h"

#include "base/file_info.h"
#include "base/files.h"
#include "base/text.h"
#include "client/launcher/response.h"
#include "client/launcher/sharing.h"
#include "client/launcher/streams.h"
#include "client/launcher/variables.h"
#include "client/lib/plan/planner.h"
#include "toolchain/program.h"
#include "toolchain/program_role.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_SAMPLED_INPUTS = 8,
    MOST_RESPONSE_BYTES = 16 * MIB
};

static bool read_response(void *data, const char *path, struct buf *text)
{
    struct launch *launch = data;
    struct error ignored; /* the compiler reports a file that it cannot read */
    enum file_type type = file_stat(AT_FDCWD, path, 0).type;
    if (type == FILE_TYPE_SPECIAL)
        launch_bypass(launch, REASON_SPECIAL_FILE, "a response file is a pipe or a device");
    return type == FILE_TYPE_REGULAR && read_file(path, MOST_RESPONSE_BYTES, text, &ignored);
}

/* Frameworks turn $CC into nvcc's host compiler. The entry must depend on the compiler behind that
 * link. */
static void unwrap_host_compiler(struct arena *arena, const char *const *options,
                                 struct strings words)
{
    for (size_t i = 0; i < words.count; i++) {
        const char *value = command_line_option(words.items, words.count, &i, options);
        if (!value || !strchr(value, '/') || !program_is_launcher(value))
            continue;
        const char *real = program_behind(arena, value);
        if (real)
            words.items[i] =
                arena_printf(arena, "%.*s%s", (int)(value - words.items[i]), words.items[i], real);
    }
}

static bool variable_names_depfile(void)
{
    for (size_t i = 0; families[i]; i++)
        for (const char *const *name = family_list(families[i], LIST_DEPFILE_VARIABLES); *name;
             name++)
            if (getenv(*name))
                return true;
    return false;
}

/* A traced command reads a copy of its input, and so would not see its own write to that file. */
static bool may_write_to_input(const struct command_line *line)
{
    struct stat input, output;
    if (!line->reads_input || fstat(STDIN_FILENO, &input) || !S_ISREG(input.st_mode))
        return false;
    if (input.st_nlink > 1)
        return true;
    return line->output && !stat(line->output, &output) && output.st_dev == input.st_dev &&
           output.st_ino == input.st_ino;
}

/* lld puts a random digit in place of each % in the path of its temporary file, and then fails. */
static bool lld_may_refuse_output(const struct command_line *line, struct strings words)
{
    if (!line->output || !strchr(line->output, '%'))
        return false;
    for (size_t i = 0; i < words.count; i++)
        if (*words.items[i] == '-' && strstr(words.items[i], "lld"))
            return true;
    return false;
}

static void bypass_unsupported(struct launch *launch, struct strings words)
{
    static const char *const build_tools[] = {"make", "gmake", "ninja", NULL};
    const char *name = launch->argv[0];
    if (may_write_to_input(&launch->command_line))
        launch_bypass(launch, REASON_STANDARD_INPUT, "its standard input may be an output too");
    if (lld_may_refuse_output(&launch->command_line, words))
        launch_bypass(launch, REASON_UNSUPPORTED, "lld gives a meaning to the % in the output");
    if (variable_names_depfile())
        launch_bypass(launch, REASON_UNSUPPORTED, "a variable names a depfile to append to");
    if (matches_any(path_name(name), build_tools))
        launch_bypass(launch, REASON_UNSUPPORTED, "a build tool goes by the times of files");
    if (launch->family == &family_unknown && (strchr(name, '=') || *name == '-'))
        launch_bypass(launch, REASON_UNSUPPORTED, "env(1) would not take the program's name");
}

static void add_inputs(struct launch *launch, struct plan *plan)
{
    const struct strings *inputs = &launch->command_line.inputs;
    for (size_t i = 0; i < inputs->count && i < MOST_SAMPLED_INPUTS; i++)
        if (file_stat(AT_FDCWD, inputs->items[i], 0).type ==
            FILE_TYPE_REGULAR) /* opening wakes a FIFO */
            plan_add_input(plan, inputs->items[i]);
}

/* env(1) gives an unknown command what the runner would not: its name as typed, and its TMPDIR. */
static void start_unknown_command(struct launch *launch, struct plan *plan)
{
    const char *folder = getenv("TMPDIR");
    char *words[4] = {"-u", "TMPDIR"};
    size_t count = 2;
    if (folder)
        words[count++] = arena_printf(&launch->arena, "TMPDIR=%s", folder);
    words[count++] = launch->argv[0];
    plan_add_fact(plan, FACT_OPAQUE, "");
    planner_start_command(plan, "/usr/bin/env");
    planner_add_arguments(plan, words, count);
}

/* A script finds the path that it was run by in $0. */
static const char *program_as_run(const struct launch *launch)
{
    const char *typed = launch->argv[0];
    bool relative = *typed != '/' && strchr(typed, '/');
    bool untidy = strstr(typed, "//") || strstr(typed, "/./");
    return (relative || untidy) && program_is_scripted_wrapper(typed) ? typed : launch->program;
}

static char *make_label(struct launch *launch)
{
    const struct strings *inputs = &launch->command_line.inputs;
    return arena_printf(&launch->arena, "%s%s%.255s", path_name(launch->program),
                        inputs->count ? " " : "", inputs->count ? path_name(inputs->items[0]) : "");
}

static struct plan *make_older_plan(void *data);

/* Without `shares`, the key is the one that release 0.1 had. */
static bool describe(struct launch *launch, struct plan *plan, bool shares, struct error *error)
{
    struct arena *arena = &launch->arena;
    struct response_expansion expansion = {
        .arena = arena, .family = launch->family, .read = read_response, .data = launch};
    response_expand(&expansion, launch->argv + 1, launch->count - 1);
    if (expansion.files && program_is_wrapper(launch->program)) /* it may read its arguments */
        expansion.inexact = true;
    struct strings words = expansion.words;
    const char *const *host_options = launch->family->lists[LIST_HOST_COMPILER_OPTIONS];
    if (host_options)
        unwrap_host_compiler(arena, host_options, words);
    if (!launch->command_line.bypass_detail)
        launch->command_line = command_line_read(arena, launch->family, words.items, words.count);
    bypass_unsupported(launch, words);
    if (launch->family == &family_unknown && gains_rights(launch->program))
        launch_bypass(launch, REASON_NO_TRACING, "tracing would deny the program its rights");
    if (launch->command_line.bypass_detail)
        return true;

    plan->foreground = true;
    plan->unknown_program = launch->family == &family_unknown;
    plan->records_times = launch->family->header_records_times && launch->command_line.from_header;
    plan->request.name = (char *)path_name(launch->program);
    plan->label = make_label(launch);
    struct key_sharing sharing = {.words = words, .judged = words};
    if (shares && !plan->unknown_program && !expansion.inexact)
        sharing_choose(&sharing, launch, plan);
    if (!planner_prepare(plan, sharing.judged.items, sharing.judged.count, false, error)) {
        launch_bypass(launch, REASON_CACHE_FAILED, error->message);
        return error->code != ERR_INVALID;
    }
    if (plan->unknown_program)
        start_unknown_command(launch, plan);
    else
        planner_start_command(plan, program_as_run(launch));
    /* With a response file's words in the command, the paths among them can move too. */
    if (expansion.inexact)
        planner_add_arguments(plan, launch->argv + 1, launch->count - 1);
    else
        planner_add_arguments(plan, words.items, words.count);
    for (size_t i = 0; i < launch->command_line.depfiles.count; i++)
        plan_add_fact(plan, FACT_DEPFILE,
                      planner_template(plan, launch->command_line.depfiles.items[i]));
    add_inputs(launch, plan);
    streams_add_to_plan(launch, plan);
    variables_add_to_plan(launch, plan);
    if (sharing_apply(&sharing, launch, plan)) {
        plan->make_older = make_older_plan;
        plan->older_data = launch;
    }
    plan->arena.failed |= arena->failed;
    if (!planner_finish(plan, error))
        launch_bypass(launch, error->code == ERR_LIMIT ? REASON_TOO_LARGE : REASON_CACHE_FAILED,
                      error->message);
    return true;
}

static struct plan *make_older_plan(void *data)
{
    struct launch *launch = data;
    struct error ignored;
    struct plan *plan = plan_new(WIRE__KIND__KIND_COMMAND, &ignored);
    if (plan && describe(launch, plan, false, &ignored) && !launch->command_line.bypass_detail)
        return plan;
    plan_free(plan);
    return NULL;
}

bool describe_command(struct launch *launch, struct plan *plan, struct error *error)
{
    return describe(launch, plan, true, error);
}
