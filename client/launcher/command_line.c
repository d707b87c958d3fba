#include "client/launcher/command_line.h"

#include "base/text.h"
#include "toolchain/arguments.h"

struct command_line_reader {
    struct arena *arena;
    const struct compiler_family *family;
    struct command_line line;
    bool compile_only, has_source, writes_depfile, only_depfile, from_module;
};

const char *command_line_option(char *const *words, size_t count, size_t *at,
                                const char *const *names)
{
    for (const char *word = words[*at]; *names; names++) {
        if (!starts_with(word, *names))
            continue;
        const char *rest = word + strlen(*names);
        if (*rest == '=')
            return rest + 1;
        if (!*rest && *at + 1 < count)
            return words[++*at];
    }
    return NULL;
}

static void refuse(struct command_line_reader *reader, enum reason reason, const char *word,
                   const char *why)
{
    if (reader->line.bypass_detail)
        return;
    reader->line.reason = reason;
    reader->line.bypass_detail = arena_printf(reader->arena, "%s %s", word, why);
}

static void refuse_if_temporary(struct command_line_reader *reader, const char *word)
{
    for (size_t i = 0; families[i]; i++) {
        const char *mark = families[i]->temporary_file_mark;
        if (mark && strstr(word, mark))
            refuse(reader, REASON_NESTED, word,
                   arena_printf(reader->arena, "is a temporary file of %s", families[i]->name));
    }
}

static void read_any_word(struct command_line_reader *reader, const char *word)
{
    const char *path = strchr(word, '/');
    if (path && matches_any(path, WORDS("/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")))
        reader->line.reads_input = true;
    else if (path && matches_any(path, WORDS("/dev/fd/*", "/dev/std*", "/proc/self/fd/*")))
        refuse(reader, REASON_SPECIAL_FILE, word, "names a descriptor");
    else
        refuse_if_temporary(reader, word);
}

static void read_operand(struct command_line_reader *reader, const char *word)
{
    const char *extension = strrchr(path_name(word), '.');
    bool source = argument_is_source(word);
    reader->has_source |= source;
    reader->line.reads_input |= !strcmp(word, "-");
    reader->line.from_header |=
        extension && matches_any(extension, WORDS(".h", ".hh", ".hpp", ".hxx", ".H"));
    reader->from_module |= extension && !strcmp(extension, ".cppm");
    if (source || reader->family != &family_unknown)
        strings_add(reader->arena, &reader->line.inputs, word);
}

static void note_output(struct command_line_reader *reader, const char *path)
{
    reader->line.several_outputs = reader->line.output;
    reader->line.output = path;
}

static void read_flag(struct command_line_reader *reader, const char *word)
{

    reader->compile_only |= !strcmp(word, "-c");
    reader->only_depfile |= family_any_lists(LIST_ONLY_DEPFILE_OPTIONS, word);
    reader->writes_depfile |= family_any_lists(LIST_ALSO_DEPFILE_OPTIONS, word);
    if (matches_any(word, WORDS("-Wp,-MD,*", "-Wp,-MMD,*")))
        strings_add(reader->arena, &reader->line.depfiles, strchr(word + 4, ',') + 1);
    else if (starts_with(word, "-MF"))
        strings_add(reader->arena, &reader->line.depfiles, word + 3);
    else if (starts_with(word, "-o") && !reader->family->no_joined_output)
        note_output(reader, word + 2);
    reader->line.from_header |= starts_with(word, "-x") && ends_with(word, "-header");

    if (reader->family == &family_unknown)
        return;
    if (family_any_lists(LIST_PROBE_OPTIONS, word))
        refuse(reader, REASON_PROBE, word, "asks about the compiler");
    else if (family_any_lists(LIST_REPORT_OPTIONS, word) && !reader->family->reports_repeat)
        refuse(reader, REASON_UNSUPPORTED, word, "reports on this very run");
    else if (family_any_lists(LIST_OWN_CACHE_OPTIONS, word))
        refuse(reader, REASON_UNSUPPORTED, word, "makes the compiler keep a cache of its own");
    else if (matches_any(word, family_list(reader->family, LIST_RUN_OPTIONS)))
        refuse(reader, REASON_UNSUPPORTED, word, "runs the program");
}

static bool takes_value(const char *word)
{

    if (starts_with(word, "-X") || (starts_with(word, "--") && ends_with(word, "-options")))
        return !strchr(word, '=');
    return family_any_lists(LIST_VALUE_OPTIONS, word);
}

static void add_depfile_beside(struct command_line_reader *reader, const char *path)
{
    const char *dot = strrchr(path_name(path), '.');
    int size = (int)(dot ? (size_t)(dot - path) : strlen(path));
    strings_add(reader->arena, &reader->line.depfiles,
                arena_printf(reader->arena, "%.*s.d", size, path));
}

static void add_default_depfiles(struct command_line_reader *reader)
{
    if (reader->only_depfile && reader->line.output)
        strings_add(reader->arena, &reader->line.depfiles, reader->line.output);
    else if (reader->writes_depfile && reader->line.output)
        add_depfile_beside(reader, reader->line.output);
    else if (reader->writes_depfile)
        for (size_t i = 0; i < reader->line.inputs.count; i++)
            add_depfile_beside(reader, path_name(reader->line.inputs.items[i]));
}

/* command_line_option() for the options that any family has in `list`. */
static const char *listed_option(char *const *words, size_t count, size_t *at,
                                 enum family_list list)
{
    const char *value = NULL;
    for (size_t i = 0; families[i] && !value; i++)
        if (families[i]->lists[list])
            value = command_line_option(words, count, at, families[i]->lists[list]);
    return value;
}

/* Reads the option at `*at`, and moves `*at` to the last word that belongs to the option. */
static void read_option(struct command_line_reader *reader, char *const *words, size_t count,
                        size_t *at)
{
    const char *output = listed_option(words, count, at, LIST_OUTPUT_OPTIONS);
    if (output) {
        note_output(reader, output);
        return;
    }
    const char *depfile = listed_option(words, count, at, LIST_DEPFILE_OPTIONS);
    if (depfile) {
        strings_add(reader->arena, &reader->line.depfiles, depfile);
        return;
    }
    const char *language = command_line_option(words, count, at, WORDS("-x"));
    if (language) {
        reader->line.from_header |= ends_with(language, "-header");
    } else if (takes_value(words[*at]) && *at + 1 < count) {
        ++*at;
        reader->line.from_header |= !strcmp(words[*at], "-emit-pch");
    } else {
        read_flag(reader, words[*at]);
    }
}

struct command_line command_line_read(struct arena *arena, const struct compiler_family *family,
                                      char *const *words, size_t count)
{
    struct command_line_reader reader = {.arena = arena, .family = family};
    for (size_t i = 0; i < count; i++)
        read_any_word(&reader, words[i]);
    for (size_t i = 0; i < count; i++) {
        if (*words[i] != '-' || !words[i][1])
            read_operand(&reader, words[i]);
        else
            read_option(&reader, words, count, &i);
    }
    if (!reader.line.depfiles.count)
        add_default_depfiles(&reader);
    reader.line.compiles = reader.has_source && (reader.compile_only || reader.line.output);
    if (family != &family_unknown && !reader.line.inputs.count) {
        reader.line.bypass_detail = NULL;
        refuse(&reader, REASON_PROBE, "the command", "has no input");
    }
    if (family->header_records_times && reader.from_module)
        refuse(&reader, REASON_UNSUPPORTED, family->name, "compiles a C++ module");
    return reader.line;
}
