#include "client/launcher/command_line.h"

#include "base/text.h"
#include "client/lib/toolchain/arguments.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct command_line_reader {
    struct arena *arena;
    enum family family;
    struct command_line line;
    const char *output;
    bool compile_only, has_source, writes_depfile, only_depfile, from_header;
};

enum family family_named(const char *name)
{
    static const struct {
        const char *name;
        enum family family;
    } table[] = {{"cc", FAMILY_GCC},    {"c++", FAMILY_GCC},     {"gcc", FAMILY_GCC},
                 {"g++", FAMILY_GCC},   {"clang", FAMILY_CLANG}, {"clang++", FAMILY_CLANG},
                 {"nvcc", FAMILY_NVCC}, {"ptxas", FAMILY_PTXAS}};
    const char *dash = strrchr(name, '-'), *end = name + strlen(name);
    if (dash && dash[1] && dash + 1 + strspn(dash + 1, "0123456789.") == end)
        end = dash;
    dash = memrchr(name, '-', end - name);
    const char *start = dash ? dash + 1 : name;
    for (size_t i = 0; i < COUNT(table); i++)
        if (strlen(table[i].name) == (size_t)(end - start) && starts_with(start, table[i].name))
            return table[i].family;
    return FAMILY_UNKNOWN;
}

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

static void read_any_word(struct command_line_reader *reader, const char *word)
{
    const char *path = strchr(word, '/');
    if (path && matches_any(path, WORDS("/dev/stdin", "/dev/fd/0", "/proc/self/fd/0")))
        reader->line.reads_input = true;
    else if (path && matches_any(path, WORDS("/dev/fd/*", "/dev/std*", "/proc/self/fd/*")))
        refuse(reader, REASON_SPECIAL_FILE, word, "names a descriptor");
    else if (strstr(word, "/tmpxft_"))
        refuse(reader, REASON_NESTED, word, "is a temporary file of nvcc");
}

static void read_operand(struct command_line_reader *reader, const char *word)
{
    const char *extension = strrchr(path_name(word), '.');
    bool source = path_is_source(word);
    reader->has_source |= source;
    reader->line.reads_input |= !strcmp(word, "-");
    reader->from_header |=
        extension && matches_any(extension, WORDS(".h", ".hh", ".hpp", ".hxx", ".H", ".cppm"));
    if (source || reader->family != FAMILY_UNKNOWN)
        strings_add(reader->arena, &reader->line.inputs, word);
}

static void read_flag(struct command_line_reader *reader, const char *word)
{
    static const char *const probes[] = {
        "--version",  "-V",           "--help*",       "-h",
        "-###",       "-dumpversion", "-print-*",      "-dumpmachine",
        "-dumpspecs", "--print-*",    "--target-help", "-dumpfullversion",
        "--dryrun",   "-dryrun",      "--list-gpu-*",  NULL};
    static const char *const reports[] = {
        "-v",       "--verbose",    "-time",          "--time",        "-time=*",
        "--time=*", "-fmem-report", "-ftime-report*", "-ftime-trace*", "-fproc-stat-report*",
        NULL};
    static const char *const modules[] = {"-fmodules", "-fmodules-ts", "-fmodule-mapper=*",
                                          "--precompile", NULL};
    reader->compile_only |= !strcmp(word, "-c");
    reader->only_depfile |= matches_any(word, WORDS("-M", "-MM", "--generate-dependencies"));
    reader->writes_depfile |= matches_any(word, WORDS("-MD", "-MMD", "--generate-dependencies-*",
                                                      "--generate-nonsystem-dependencies-*"));
    if (matches_any(word, WORDS("-Wp,-MD,*", "-Wp,-MMD,*")))
        strings_add(reader->arena, &reader->line.depfiles, strchr(word + 4, ',') + 1);
    else if (starts_with(word, "-MF"))
        strings_add(reader->arena, &reader->line.depfiles, word + 3);
    else if (starts_with(word, "-o") && !family_is_nvidia(reader->family))
        reader->output = word + 2;
    reader->from_header |= starts_with(word, "-x") && ends_with(word, "-header");

    if (reader->family == FAMILY_UNKNOWN)
        return;
    if (matches_any(word, probes))
        refuse(reader, REASON_PROBE, word, "asks about the compiler");
    else if (matches_any(word, reports) && reader->family != FAMILY_PTXAS)
        refuse(reader, REASON_UNSUPPORTED, word, "reports on this very run");
    else if (matches_any(word, modules))
        refuse(reader, REASON_UNSUPPORTED, word, "makes the compiler keep a cache of its own");
    else if (family_is_nvidia(reader->family) && matches_any(word, WORDS("-run", "--run")))
        refuse(reader, REASON_UNSUPPORTED, word, "runs the program");
}

static bool takes_value(const char *word)
{
    static const char *const names[] = {"-I",
                                        "-L",
                                        "-D",
                                        "-U",
                                        "-l",
                                        "-B",
                                        "-T",
                                        "-u",
                                        "-e",
                                        "-z",
                                        "-MT",
                                        "-MQ",
                                        "-include",
                                        "-imacros",
                                        "-isystem",
                                        "-iquote",
                                        "-isysroot",
                                        "-idirafter",
                                        "--sysroot",
                                        "--param",
                                        "-target",
                                        "-mllvm",
                                        "-arch",
                                        "-code",
                                        "-gencode",
                                        "-ccbin",
                                        "-odir",
                                        "-aux-info",
                                        "-dumpbase",
                                        "-dumpdir",
                                        "--gpu-name",
                                        "-optf",
                                        "--generate-code",
                                        "--compiler-bindir",
                                        NULL};
    if (starts_with(word, "-X") || (starts_with(word, "--") && ends_with(word, "-options")))
        return !strchr(word, '=');
    return matches_any(word, names);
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
    if (reader->only_depfile && reader->output)
        strings_add(reader->arena, &reader->line.depfiles, reader->output);
    else if (reader->writes_depfile && reader->output)
        add_depfile_beside(reader, reader->output);
    else if (reader->writes_depfile)
        for (size_t i = 0; i < reader->line.inputs.count; i++)
            add_depfile_beside(reader, path_name(reader->line.inputs.items[i]));
}

struct command_line command_line_read(struct arena *arena, enum family family, char *const *words,
                                      size_t count)
{
    struct command_line_reader reader = {arena, family};
    for (size_t i = 0; i < count; i++)
        read_any_word(&reader, words[i]);
    for (size_t i = 0; i < count; i++) {
        const char *value;
        if (*words[i] != '-' || !words[i][1])
            read_operand(&reader, words[i]);
        else if ((value = command_line_option(words, count, &i,
                                              WORDS("-o", "--output-file", "--output"))))
            reader.output = value;
        else if ((value =
                      command_line_option(words, count, &i, WORDS("-MF", "--dependency-output"))))
            strings_add(arena, &reader.line.depfiles, value);
        else if ((value = command_line_option(words, count, &i, WORDS("-x"))))
            reader.from_header |= ends_with(value, "-header");
        else if (takes_value(words[i]) && i + 1 < count)
            reader.from_header |= !strcmp(words[++i], "-emit-pch");
        else
            read_flag(&reader, words[i]);
    }
    if (!reader.line.depfiles.count)
        add_default_depfiles(&reader);
    reader.line.compiles = reader.has_source && (reader.compile_only || reader.output);
    if (family != FAMILY_UNKNOWN && !reader.line.inputs.count) {
        reader.line.bypass_detail = NULL;
        refuse(&reader, REASON_PROBE, "the command", "has no input");
    }
    if (family == FAMILY_CLANG && reader.from_header)
        refuse(&reader, REASON_UNSUPPORTED, "clang", "records file times in a precompiled header");
    return reader.line;
}
