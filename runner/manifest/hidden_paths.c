#include "runner/manifest/hidden_paths.h"

#include "base/files.h"
#include "base/text.h"
#include "runner/manifest/debug_paths.h"
#include "runner/manifest/map_file.h"
#include "runner/manifest/prefix_maps.h"
#include "toolchain/arguments.h"
#include "toolchain/binary_format.h"
#include "toolchain/family.h"
#include "toolchain/movable.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>

enum {
    SNIFFED_BYTES = 1024
};

static void scan_library_path(void *relocation, const char *text, size_t size)
{
    relocation_scan_search_path(relocation, text, size);
}

bool hidden_paths_scan_binary(struct relocation *relocation, const char *path, int fd)
{
    size_t size;
    char *bytes = map_file(fd, &size);
    if (!bytes)
        return false;
    bool system = is_system_path(path);
    /* The system's archives have thousands of members, and no path of a checkout. */
    size_t inspected =
        system && ends_with(path, ".a") && size > SNIFFED_BYTES ? SNIFFED_BYTES : size;
    enum binary_format format = binary_inspect(bytes, inspected, scan_library_path, relocation);
    if (size)
        munmap(bytes, size);
    if (format == BINARY_HIDING ||
        (format == BINARY_UNKNOWN && !system && !family_any_occurs(LIST_DATA_FILES, path)))
        relocation_tie_all(relocation, TIE_INPUTS);
    return true;
}

static bool has_any(enum family_list list, const char *bytes, size_t size)
{
    for (size_t i = 0; size && families[i]; i++)
        for (const char *const *mark = family_list(families[i], list); *mark; mark++)
            if (memmem(bytes, size, *mark, strlen(*mark)))
                return true;
    return false;
}

/* Reads the escape that starts after the backslash at `*at`, and moves `*at` to its last byte. */
static char read_escape(const char **at, const char *end)
{
    bool hexadecimal = (*at)[1] == 'x';
    const char *start = *at + 1 + hexadecimal;
    char digits[4] = "";
    memcpy(digits, start, end - start < 3 ? (size_t)(end - start) : 3);
    char *after;
    long value = isalnum((unsigned char)*digits) ? strtol(digits, &after, hexadecimal ? 16 : 8) : 0;
    if (value) {
        *at = start + (after - digits) - 1;
        return (char)value;
    }
    ++*at;
    return (char)(**at == 't' ? '\t' : **at);
}

/* The strings of an asm statement may be split and escaped, and the assembler ignores case. */
static bool has_directive_in_strings(const char *text, size_t size)
{
    if (!size || !memmem(text, size, "asm", 3))
        return false;
    char *plain = malloc(size), *out = plain;
    if (!plain)
        return true;
    for (const char *at = text, *end = text + size; at < end; at++) {
        const char *next = at + 1;
        while (*at == '"' && next < end && isspace((unsigned char)*next))
            next++;
        if (*at == '"' && next < end && *next == '"')
            at = next;
        else
            *out++ = (char)tolower(
                (unsigned char)(*at == '\\' && next < end ? read_escape(&at, end) : *at));
    }
    bool found = has_any(LIST_FILE_DIRECTIVES, plain, out - plain);
    free(plain);
    return found;
}

void hidden_paths_scan_text(struct relocation *relocation, const char *path, const char *text,
                            size_t size)
{
    if (family_any_occurs(LIST_DATA_FILES, path))
        return;
    if (has_any(LIST_FILE_DIRECTIVES, text, size) || has_directive_in_strings(text, size))
        relocation_tie_all(relocation, TIE_INPUTS);
}

void hidden_paths_scan_script(struct relocation *relocation, const char *text, struct arena *arena)
{
    struct strings words = {0};
    for (const char *at = text; *at;) {
        size_t size = strcspn(at, *at == '#' ? "\n" : " \t\n\"'");
        if (size && *at != '#')
            strings_add(arena, &words, arena_strndup(arena, at, size));
        at += size + (at[size] != '\0');
    }
    bool movable = arguments_are_movable(words.items, words.count);
    for (size_t i = 0; i < words.count; i++)
        movable &= !argument_records_paths(words.items[i]) && !argument_maps_paths(words.items[i]);
    if (!movable)
        relocation_tie_all(relocation, TIE_OUTPUTS);
}

/* PTX writes a string as "{47, 116, 109, ...}". */
static void scan_ptx_strings(struct relocation *relocation, const char *text)
{
    struct buf decoded = {0};
    for (char *at = strstr(text, "= {"); at; at = strstr(at, "= {")) {
        for (at += 2; *at == '{' || *at == ',';) {
            char byte = (char)strtol(at + 1, &at, 10);
            buf_add(&decoded, &byte, 1);
        }
        buf_add(&decoded, "", 1);
    }
    if (decoded.failed)
        relocation_tie_all(relocation, TIE_OUTPUTS);
    relocation_scan_output(relocation, decoded.data, decoded.size);
    buf_free(&decoded);
}

static void scan_ptx_names(struct relocation *relocation, const char *text)
{
    /* nvcc puts a checksum of the source's real path into the names in an anonymous namespace, and
     * into static names. Those of kernels and of linkable symbols can be seen from outside. */
    for (const char *line = text; *line;) {
        size_t size = strcspn(line, "\n");
        bool declares = starts_with(line, ".visible") || starts_with(line, ".entry") ||
                        starts_with(line, ".weak") || starts_with(line, ".extern");
        if (declares && has_any(LIST_DERIVED_NAME_MARKS, line, size))
            relocation_tie_all(relocation, TIE_SOURCES);
        line += size + (line[size] != '\0');
    }
}

/* Frees `text`, which is `whole` unless reading it failed. */
static void scan_ptx(struct relocation *relocation, struct buf *text, bool whole, bool strings)
{
    if (!whole || text->failed)
        relocation_tie_all(relocation, TIE_OUTPUTS);
    if (strings)
        scan_ptx_strings(relocation, buf_text(text));
    scan_ptx_names(relocation, buf_text(text));
    buf_free(text);
}

static void scan_temporary(struct relocation *relocation, const char *path, bool strings)
{
    if (!ends_with(path, ".ptx") || file_stat(AT_FDCWD, path, 0).type != FILE_TYPE_REGULAR)
        return;
    struct buf text = {0};
    struct error ignored;
    bool whole = read_file(path, SIZE_MAX / 2, &text, &ignored);
    scan_ptx(relocation, &text, whole, strings);
}

void hidden_paths_scan_temporary(void *relocation, const char *path)
{
    scan_temporary(relocation, path, true);
}

void hidden_paths_scan_temporary_names(void *relocation, const char *path)
{
    scan_temporary(relocation, path, false);
}

static void scan_loader_path(void *relocation, const char *text, size_t size)
{
    relocation_scan_output(relocation, text, size);
}

static void check_output_bytes(struct relocation *relocation, const char *bytes, size_t size,
                               bool generated)
{
    if (generated && binary_is_gcc_header(bytes, size))
        return;
    bool binary = binary_starts(bytes, size < SNIFFED_BYTES ? size : SNIFFED_BYTES);
    if (binary && binary_inspect(bytes, size, scan_loader_path, relocation) != BINARY_PLAIN)
        relocation_tie_all(relocation, TIE_OUTPUTS);
    if (!binary && memmem(bytes, size, "\n.target ", 9)) {
        struct buf text = {0};
        buf_add(&text, bytes, size);
        scan_ptx(relocation, &text, true, !generated);
    }
    if (has_any(LIST_MANGLED_PATH_MARKS, bytes, size))
        relocation_tie_all(relocation, TIE_OUTPUTS);
    if (has_any(LIST_MODULE_ID_MARKS, bytes, size))
        relocation_tie_all(relocation, TIE_SOURCES);
}

static void check_output(struct relocation *relocation, int fd, bool generated)
{
    size_t size;
    char *bytes = map_file(fd, &size);
    if (!bytes) {
        relocation_tie_all(relocation, TIE_OUTPUTS);
        return;
    }
    check_output_bytes(relocation, bytes, size, generated);
    if (size)
        munmap(bytes, size);
}

/* Whether the build ran a program or loaded a library whose name is in the list. */
static bool ran_any(const struct build *build, enum family_list list)
{
    EACH_TRACED_PATH (&build->trace, traced)
        if (!traced->text && traced_path_is_read(traced) &&
            family_any_lists(list, path_name(traced->link ? traced->link : traced->path)))
            return true;
    return false;
}

/* Ties the slots of the files whose names the code may hold. */
static void tie_shown_files(struct build *build, struct relocation *relocation, unsigned all_uses)
{
    const unsigned builtins = SHOWS_CALL_SITE | SHOWS_CALLER;
    unsigned shows = SHOWS_OWN_PATH | SHOWS_BASE_PATH | builtins;
    unsigned unmapped = ran_any(build, LIST_LATE_BUILTIN_PROGRAMS) ? builtins : 0;
    if (all_uses & SHOWS_TYPES && ran_any(build, LIST_TYPE_PATH_PROGRAMS))
        unmapped |= HAS_UNNAMED_TYPE;
    shows |= unmapped;

    struct prefix_maps maps = prefix_maps_find(build, "-fmacro-prefix-map=");
    if (all_uses & shows)
        prefix_maps_scan_targets(&maps, relocation);
    EACH_TRACED_PATH (&build->trace, traced) {
        if (!traced->text || traced->script || !traced->read_by_absolute)
            continue;
        unsigned uses = traced->macro_uses | (all_uses & (SHOWS_BASE_PATH | SHOWS_CALLER));
        bool covered = prefix_maps_cover(&maps, relocation, traced->path);
        /* A map that covers only a part of the slot's value hides that value from any search. */
        bool cut = !covered && prefix_maps_rename(&maps, traced->path);
        if (covered)
            relocation_note_shown(relocation, traced->path);
        if (cut || uses & (covered ? unmapped : shows))
            relocation_tie(relocation, traced->path);
    }
}

bool hidden_paths_in_steps(const struct build *build)
{
    for (size_t i = 0; i < build->environment.count; i++)
        if (family_any_lists(LIST_UNMOVABLE_VARIABLES, build->environment.items[i]))
            return true;
    EACH_TRACED_PATH (&build->trace, traced)
        if (traced_path_is_read(traced) && family_any_occurs(LIST_UNMOVABLE_FILES, traced->path))
            return true;
    return build->wrapper;
}

/* Sets `operand` for each traced file that an argument names, also under the file's real path. */
static void mark_operands(struct build *build, struct relocation *relocation)
{
    const Wire__Request *request = build->request;
    for (size_t i = 0; i < request->n_commands; i++) {
        for (size_t j = 1; j < request->commands[i]->n_argv; j++) {
            const char *word = template_expand(&build->slots, request->commands[i]->argv[j]);
            if (!word || *word == '-')
                continue;
            char *path = path_absolute(&build->arena, build->cwd, word), real[PATH_MAX];
            struct traced_path *traced = trace_find(&build->trace, path);
            if (!traced || !traced->text || !realpath(path, real))
                continue;
            traced->operand = true;
            relocation_note_source(relocation, path, real);
            traced = trace_find(&build->trace, real);
            if (traced)
                traced->operand = true;
        }
    }
}

void hidden_paths_tie(struct build *build, struct relocation *relocation,
                      struct path_macros *macros)
{
    size_t count;
    struct path_macro_file *files = path_macros_solve(macros, &count);
    unsigned all_uses = 0;
    for (size_t i = 0; i < count; i++) {
        struct traced_path *traced = trace_find(&build->trace, files[i].path);
        if (traced)
            traced->macro_uses = files[i].uses;
        all_uses |= files[i].uses;
    }
    if (all_uses & COMPUTES_PATH)
        relocation_tie_all(relocation, TIE_NESTING);
    if (all_uses & COMPUTES_ROOT)
        relocation_tie_all(relocation, TIE_INPUTS);
    mark_operands(build, relocation);
    if (request_fact(build->request, FACT_RELOCATE)) {
        relocation_force(relocation);
        return;
    }
    tie_shown_files(build, relocation, all_uses);
    if (hidden_paths_in_steps(build))
        relocation_tie_all(relocation, TIE_OUTPUTS);
    for (size_t i = 0; i < build->outputs.count; i++)
        check_output(relocation, build->outputs.fds[i], build_is_generated(build));
    if (request_fact(build->request, FACT_DEBUG))
        debug_paths_tie(build, relocation);
}
