/* Reads a header's two directives, and checks them against the prototype that follows:
 *
 *     // tt-linker-backend: cuda
 *     // tt-linker: NAME_HASH_SUFFIX:TYPE ARG, TYPE ARG:ALGO
 *     CUresult NAME_HASH_SUFFIX(CUstream stream, TYPE ARG); */
#include "kernel-tools/link/link.h"

#include "base/text.h"

#include <strings.h>

/* The first is that of a header that names none, as those of Triton 3.6 do not. */
static const struct backend BACKENDS[] = {
    {"cuda", "#include <cuda.h>\n", "CUstream", "CUresult", "CUDA_ERROR_INVALID_VALUE"},
    {"hip",
     "#ifndef __HIP_PLATFORM_AMD__\n#define __HIP_PLATFORM_AMD__\n#endif\n"
     "#include <hip/hip_runtime.h>\n",
     "hipStream_t", "hipError_t", "hipErrorInvalidValue"},
};

struct header_parser {
    struct arena *arena;
    struct error *error;
    struct line_reader lines;
    struct variant_list found;
    const struct backend *backend;
    struct source_location backend_location;
};

static bool parse_backend(struct header_parser *parser, const char *name)
{
    const struct backend *backend = BACKENDS;
    while (strcasecmp(backend->name, name))
        if (++backend == BACKENDS + COUNT(BACKENDS))
            return fail(parser->error, ERR_INVALID, "back end '%s' is neither cuda nor hip", name);
    if (parser->backend && parser->backend != backend)
        return fail(parser->error, ERR_INVALID, "mixed back ends: %s here, but %s on line %zu",
                    name, parser->backend->name, parser->backend_location.line);
    parser->backend = backend;
    parser->backend_location = parser->lines.location;
    return true;
}

/* Ends `text` at its last underscore, and returns what followed that. */
static char *cut_last_part(char *text)
{
    char *underscore = strrchr(text, '_');
    if (underscore)
        *underscore++ = '\0';
    return underscore;
}

/* ALGO spells out the constants' values, and those such as -0.5 do not fit in a C name. */
static bool spell_algorithm(char *text)
{
    for (char *at = text; *(at += word_length(at)); at++) {
        if (!strchr("-.+", *at))
            return false;
        *at = *at == '-' ? 'm' : *at == '.' ? 'p' : '_';
    }
    return *text;
}

static bool parse_variant(struct header_parser *parser, const char *text)
{
    struct error *error = parser->error;
    struct strings fields = strings_split(parser->arena, text, ':');
    if (fields.count != 3)
        return fail(error, ERR_INVALID,
                    "malformed directive: expected NAME_HASH_SUFFIX:SIGNATURE:ALGO");
    struct variant variant = {.symbol = trim(fields.items[0]), .location = parser->lines.location};
    char *name = arena_strdup(parser->arena, variant.symbol), *algorithm = trim(fields.items[2]);
    const char *suffix = cut_last_part(name), *hash = cut_last_part(name);
    if (!is_c_name(parser->arena, variant.symbol) || !hash || !*hash || !*name)
        return fail(error, ERR_INVALID, "'%s' is not a C name of the form NAME_HASH_SUFFIX",
                    variant.symbol);
    if (!spell_algorithm(arena_strdup(parser->arena, algorithm)))
        return fail(error, ERR_INVALID, "algorithm '%s' cannot be part of a C name", algorithm);
    spell_algorithm(algorithm);
    if (!signature_parse(parser->arena, fields.items[1], &variant.signature, error))
        return false;
    if (!suffix_parse(suffix, &variant.signature, error))
        return false;
    if (!hints_check(&variant.signature, algorithm, error))
        return false;
    variant.kernel = name;
    variant.algorithm = algorithm;
    for (size_t i = 0; i < variant.signature.count; i++)
        variant.hints += variant.signature.items[i].hint != HINT_NONE;
    ARENA_PUSH(parser->arena, parser->found.items, parser->found.count, variant);
    return true;
}

static bool parse_comment(struct header_parser *parser, char *comment)
{
    char *value = comment;
    const char *key = trim(strsep(&value, ":"));
    if (value && !strcasecmp(key, "tt-linker"))
        return parse_variant(parser, value);
    if (value && !strcasecmp(key, "tt-linker-backend"))
        return parse_backend(parser, trim(value));
    if (!strncasecmp(key, "tt-linker", strlen("tt-linker")))
        return fail(parser->error, ERR_INVALID,
                    "malformed directive: expected 'tt-linker:' or 'tt-linker-backend:'");
    return true;
}

/* What follows the stream in a one-line prototype of the variant, or NULL for any other line. */
static char *prototype_arguments(const struct variant *variant, char *line)
{
    char *name = line + word_length(line);
    name += strspn(name, " \t");
    if (!starts_with(name, variant->symbol) || !ends_with(name, ");"))
        return NULL;
    char *list = name + strlen(variant->symbol);
    if (*list != '(')
        return NULL;
    list[strlen(list) - strlen(");")] = '\0';
    list += strcspn(list, ",");
    return list + (*list == ',');
}

/* A variant does not take the arguments that equal 1, so its prototype shows which those are. */
static bool check_prototype(struct header_parser *parser, const struct variant *variant, char *line)
{
    struct signature taken;
    struct error unreadable;
    const char *text = prototype_arguments(variant, line);
    if (!text || !signature_parse(parser->arena, text, &taken, &unreadable))
        return true;
    size_t next = 0;
    for (size_t i = 0; i < variant->signature.count; i++) {
        const struct argument *argument = &variant->signature.items[i];
        bool is_taken = next < taken.count && !strcmp(taken.items[next].name, argument->name);
        next += is_taken;
        if (is_taken == (argument->hint == HINT_ONE))
            return fail(parser->error, ERR_INVALID,
                        "by its suffix the variant %s '%s', but its prototype %s: %s",
                        is_taken ? "does not take" : "takes", argument->name,
                        is_taken ? "does" : "does not", CONSTANTS_LAST);
    }
    if (next != taken.count)
        return fail(parser->error, ERR_INVALID,
                    "signature mismatch: the prototype takes '%s', which the directive lacks",
                    taken.items[next].name);
    return true;
}

/* Both this linker and Triton's declare the function, and `*.h` finds their earlier output. */
static bool is_linker_output(const char *line)
{
    return starts_with(line, "int ") && ends_with(line, "_get_num_algos(void);");
}

static bool parse_lines(struct header_parser *parser)
{
    bool linked = false;
    for (char *line; (line = lines_next(&parser->lines));) {
        linked |= is_linker_output(line);
        if (starts_with(line, "//")) {
            if (!parse_comment(parser, line + 2))
                return fail_at(parser->error, parser->lines.location);
        } else if (parser->found.count) {
            const struct variant *latest = &parser->found.items[parser->found.count - 1];
            if (!check_prototype(parser, latest, line))
                return fail_at(parser->error, latest->location);
        }
    }
    if (!parser->found.count && !linked)
        return fail(parser->error, ERR_INVALID,
                    "%s: no '// tt-linker:' line; is this a header from triton.tools.compile?",
                    parser->lines.location.path);
    return true;
}

bool header_parse(struct arena *arena, const char *path, const char *text, size_t size,
                  struct variant_list *variants, struct error *error)
{
    struct header_parser parser = {arena, error};
    bool ok = lines_open(&parser.lines, arena, path, text, size, error) && parse_lines(&parser);
    for (size_t i = 0; ok && i < parser.found.count; i++) {
        struct variant variant = parser.found.items[i];
        variant.backend = parser.backend ? parser.backend : BACKENDS;
        variant.backend_location = parser.backend ? parser.backend_location : variant.location;
        ARENA_PUSH(arena, variants->items, variants->count, variant);
    }
    return arena->failed ? fail_memory(error) : ok;
}

char *source_beside(struct arena *arena, const char *header)
{
    const char *dot = strrchr(path_name(header), '.');
    return arena_printf(arena, "%.*s.c", (int)(dot ? (size_t)(dot - header) : strlen(header)),
                        header);
}
