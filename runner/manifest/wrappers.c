#include "runner/manifest/wrappers.h"

#include "base/files.h"
#include "base/text.h"
#include "proto/variables.h"
#include "toolchain/family.h"
#include "toolchain/program_role.h"

#include <ctype.h>
#include <elf.h>
#include <unistd.h>

enum {
    LONGEST_NAME = 128,
    MOST_SCRIPT_NAMES = 1000
};

struct wrapper_survey {
    struct build *build;
    bool shell_driver, script, plain_script;
    const char *shell_path, *utility;
    struct buf text; /* the file in hand */
};

static void add_name(struct build *build, const char *name)
{
    struct strings *names = &build->variables.names;
    if (strcmp(name, "_") && !strings_contain(names->items, names->count, name))
        strings_add(&build->arena, names, name);
}

static void add_names(struct build *build, const char *const *names)
{
    for (; names && *names; names++)
        add_name(build, *names);
}

static void note_wrapper(struct build *build, const char *path, bool reads_any)
{
    if (!build->wrapper)
        build->wrapper = path;
    build->variables.all |= reads_any;
}

static void survey_program(struct wrapper_survey *survey, const char *path)
{
    struct program_identity identity = program_identify(path);
    add_names(survey->build, identity.variables);
    survey->shell_driver |= identity.role == ROLE_SHELL_DRIVER;
    survey->script |= identity.role == ROLE_SCRIPT;
    survey->plain_script |= identity.role == ROLE_PLAIN_SCRIPT;
    if (identity.role == ROLE_SHELL)
        survey->shell_path = path;
    if (identity.role == ROLE_UTILITY)
        survey->utility = path;
    if (identity.role == ROLE_OTHER || identity.role == ROLE_DATA || identity.role == ROLE_SCRIPT)
        note_wrapper(survey->build, path, identity.role != ROLE_SCRIPT);
}

/* ---- Names in a text ---- */

static bool is_name_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_';
}

/* Copies the next word from `*at` on into `name`, and moves `*at` past it. False at `end`. */
static bool next_name(const char **at, const char *end, char name[LONGEST_NAME + 2])
{
    while (*at < end) {
        const char *start = *at;
        while (*at < end && is_name_byte(**at))
            ++*at;
        size_t size = *at - start;
        if (!size) {
            ++*at;
        } else if (size <= LONGEST_NAME && !isdigit((unsigned char)*start)) {
            *(char *)mempcpy(name, start, size) = '\0';
            return true;
        }
    }
    return false;
}

/* Adds the name after each `opening`, as in $NAME, ${NAME}, $(NAME) and %:getenv(NAME. */
static void add_references(struct build *build, const char *text, const char *opening,
                           const char *const *ignored)
{
    char name[LONGEST_NAME + 2];
    for (const char *at = strstr(text, opening); at; at = strstr(at, opening)) {
        at += strlen(opening);
        at += strspn(at, "({# ");
        if (!is_name_byte(*at) || isdigit((unsigned char)*at))
            continue;
        if (next_name(&at, at + strlen(at), name) && !(ignored && matches_any(name, ignored)))
            add_name(build, name);
    }
}

/* Adds each word of a shell script, or of a file that one may have sourced. */
static void add_script_names(struct build *build, const char *text)
{
    static const char *const indirect[] = {"eval",    "env",     "declare", "typeset",
                                           "compgen", "nameref", "environ", NULL};
    static const char *const listings[] = {"${!",   "local -n", "-v \"", "-v $",  "export -p",
                                           "set |", "set|",     "(set)", "`set`", "set >"};
    for (size_t i = 0; i < COUNT(listings); i++)
        build->variables.all |= strstr(text, listings[i]) != NULL;
    char name[LONGEST_NAME + 2];
    for (const char *at = text; *at && !build->variables.all;) {
        at += strspn(at, " \t\n");
        const char *end = at + strcspn(at, "\n");
        if (*at == '#' && !memchr(at, '$', end - at)) /* a here-document expands such a line */
            at = end;
        while (next_name(&at, end, name)) {
            build->variables.all |= matches_any(name, indirect);
            add_name(build, name);
        }
        build->variables.all |= build->variables.names.count > MOST_SCRIPT_NAMES;
    }
    if (strchr(text, '~'))
        add_name(build, "HOME");
}

/* Adds the incidental variables that a text or a binary names. */
static void add_incidental_names(struct build *build, const char *text, size_t size, bool binary)
{
    char name[LONGEST_NAME + 2];
    for (const char *at = text; next_name(&at, text + size, name);) {
        if (!isupper((unsigned char)*name))
            continue;
        if (ends_with(name, "_")) /* the start of a composed name, as in SLURM_$field */
            memcpy(name + strlen(name), "*", 2);
        /* A linker stores "RANK" as the end of "LOCAL_RANK". */
        for (const char *tail = name; tail; tail = binary ? strchr(tail, '_') : NULL) {
            tail += *tail == '_';
            if (variable_is_incidental(tail))
                add_name(build, tail);
        }
    }
}

/* ---- The files of the build ---- */

/* A template parameter called RANK is no variable. */
static bool is_for_compiler(const char *path)
{
    const char *extension = strrchr(path_name(path), '.');
    if (!extension)
        return strstr(path, "/include/");
    return matches_any(extension, WORDS(".h", ".hh", ".hpp", ".hxx", ".cuh", ".inl", ".tcc", ".o",
                                        ".a", ".gch", ".pch", ".bc")) ||
           family_any_lists(LIST_SOURCE_EXTENSIONS, extension);
}

/* Reads a file that may have steered a program into `survey->text`. Of ELF files, only unknown
 * programs and libraries that the request names are read: Open MPI's libraries name every variable
 * of a rank, and a shell names HOSTNAME. */
static bool read_steering(struct wrapper_survey *survey, const struct traced_path *traced,
                          bool binaries)
{
    struct build *build = survey->build;
    if (!traced_path_is_read(traced) || (is_for_compiler(traced->path) && !traced->script))
        return false;
    char head[256];
    int fd = open_to_hash(traced->path);
    ssize_t size = fd < 0 ? 0 : pread(fd, head, sizeof head, 0);
    bool wanted = size > 0 && (binaries || traced->script || !memchr(head, 0, size));
    if (wanted && size >= SELFMAG && !memcmp(head, ELFMAG, SELFMAG))
        wanted = traced->uses & USE_EXEC
                     ? program_identify(traced->path).role == ROLE_OTHER
                     : strstr(build->variables.words, path_name(traced->path)) != NULL;
    struct error error;
    survey->text.size = 0;
    if (wanted && !read_all(fd, SIZE_MAX / 2, &survey->text, &error)) {
        trace_mark_uncached(&build->trace, REASON_NO_TRACING, "%s: %s", traced->path,
                            error.message);
        wanted = false;
    }
    close_fd(&fd);
    return wanted;
}

static void survey_text(struct wrapper_survey *survey, const char *path)
{
    struct build *build = survey->build;
    const char *text = buf_text(&survey->text);
    add_references(build, text, "%:getenv", NULL);
    if (!strcmp(path_name(path), "nvcc.profile")) /* it sets the ignored names itself */
        add_references(build, text, "$", WORDS("_*", "TOP", "CICC_PATH"));
    else if (survey->script && !starts_with(path, "/usr/share/locale/") &&
             !strstr(path_name(path), ".so") && strcmp(path_name(path), "locale.alias"))
        add_script_names(build, text);
    else if (survey->shell_driver) /* an options file */
        add_references(build, text, "$", NULL);
    if (argument_names_plugin(text))
        note_wrapper(build, path, true);
}

/* Joins the arguments and the keyed variables, and notes a plugin among them. */
static void survey_request(struct wrapper_survey *survey)
{
    struct build *build = survey->build;
    const Wire__Request *request = build->request;
    struct strings words = {0};
    for (size_t i = 0; i < request->n_commands; i++)
        for (size_t j = 0; j < request->commands[i]->n_argv; j++)
            strings_add(&build->arena, &words, request->commands[i]->argv[j]);
    for (size_t i = 0; i < request->n_environment; i++)
        strings_add(&build->arena, &words, request->environment[i]);
    for (size_t i = 0; i < words.count; i++)
        if (argument_names_plugin(words.items[i]))
            note_wrapper(build, words.items[i], true);
    build->variables.words = strings_join(&build->arena, words.items, words.count, "\n");

    const char *preloaded = build_variable(build, "LD_PRELOAD");
    const char *auditor = build_variable(build, "LD_AUDIT");
    if (preloaded && preload_names_plugin(preloaded))
        note_wrapper(build, preloaded, true);
    if (auditor && *auditor)
        note_wrapper(build, auditor, true);
}

static void survey_shell(struct wrapper_survey *survey)
{
    struct build *build = survey->build;
    if (survey->utility && !survey->script && !survey->shell_driver)
        note_wrapper(build, survey->utility, true);
    if (!survey->shell_path)
        return;
    if (!survey->script && !survey->plain_script && !survey->shell_driver)
        note_wrapper(build, survey->shell_path, true);
    if (survey->script || survey->shell_driver)
        add_references(build, build->variables.words, "$$", NULL); /* a template doubles each $ */
    if (survey->script)
        add_names(build, WORDS("PWD", "CDPATH"));
    if ((survey->script || survey->plain_script) && strstr(survey->shell_path, "bash"))
        add_names(build, WORDS("BASH_ENV", "BASH_FUNC_*", "BASHOPTS", "SHELLOPTS"));
}

static void keep_only_incidental(struct build *build)
{
    struct strings named = build->variables.names;
    build->variables.names = (struct strings){0};
    for (size_t i = 0; i < named.count; i++)
        if (variable_is_incidental(named.items[i]))
            add_name(build, named.items[i]);
}

void wrappers_find(struct build *build)
{
    struct wrapper_survey survey = {.build = build};
    if (build->trace.uncached && !build->run->n_sandbox)
        return;
    EACH_TRACED_PATH (&build->trace, traced)
        if (traced->uses & USE_EXEC && traced->target.executable)
            survey_program(&survey, traced->path);
    survey_request(&survey);
    survey_shell(&survey);
    if (build->trace.read_environment)
        note_wrapper(build, "/proc/self/environ", true);
    if (survey.shell_driver)
        add_names(build, WORDS("INCLUDES", "SYSTEM_INCLUDES", "LIBRARIES"));
    build->variables.all |= request_fact(build->request, FACT_OPAQUE) != NULL;
    EACH_TRACED_PATH (&build->trace, traced)
        if (!build->variables.all && read_steering(&survey, traced, false))
            survey_text(&survey, traced->path);
    if (build->variables.all) {
        keep_only_incidental(build);
        add_incidental_names(build, build->variables.words, strlen(build->variables.words), false);
        EACH_TRACED_PATH (&build->trace, traced)
            if (read_steering(&survey, traced, true))
                add_incidental_names(build, survey.text.data, survey.text.size,
                                     !traced->script && traced->uses & USE_EXEC);
    }
    build->arena.failed |= survey.text.failed;
    buf_free(&survey.text);
}

/* ---- Rows ---- */

static void add_row(struct build *build, struct row_list *rows, const char *path, size_t digits)
{
    struct hex digest = variables_digest(build->run->context, path);
    bool unset = !strcmp(digest.text, VARIABLE_UNSET);
    /* A client of release 0.1 withholds such a variable, so for it the variable is always unset. */
    struct row row = {
        .kind = ROW_HOST,
        .path = path,
        .value = arena_strndup(&build->arena, digest.text, unset ? strlen(VARIABLE_UNSET) : digits),
        .condition = unset && *path == '$'};
    ARENA_PUSH(&build->arena, rows->items, rows->count, row);
}

void wrappers_add_rows(struct build *build, struct row_list *rows)
{
    const Wire__Context *context = build->run->context;
    const struct strings *names = &build->variables.names;
    if (build->wrapper && build_lacks_variables(build))
        return;
    for (size_t i = 0; i < names->count; i++)
        add_row(build, rows, arena_printf(&build->arena, "$%s", names->items[i]), 2 * DIGEST_SIZE);
    if (!build->variables.all || request_fact(build->request, FACT_OPAQUE)) /* the key has them */
        return;
    add_row(build, rows, VARIABLES_ALL, 2 * DIGEST_SIZE);
    for (size_t i = 0; i < context->n_environment; i++) {
        const char *variable = context->environment[i];
        size_t size = strcspn(variable, "=");
        if (variable_counts(context, variable) && size <= LONGEST_NAME)
            add_row(build, rows, arena_printf(&build->arena, "$%.*s", (int)size, variable),
                    VARIABLE_HINT_DIGITS);
    }
}
