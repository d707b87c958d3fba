/* libdevice's naming conventions. A name spells its types, in one of a few ways, and the
 * operation is what remains: acosf, dadd_rn, ullmax and clzll are acos, add_rn, max and clz. */
#include "kernel-tools/externs/externs.h"

#include "base/text.h"

/* Where Triton's module does not follow the rules below. Kernels call these names. */
static const struct {
    const char *symbol, *operation;
} EXCEPTIONS[] = {
    {"fast_fdividef", "fast_dividef"},
    {"finitef", "finitef"},
    {"saturatef", "saturatef"},
    {"powi", "pow"},
    {"powif", "pow"},
    {"mul64hi", "mulhi"},
    {"umul64hi", "mulhi"},
};

static const char *const ANY_TYPE[] = {"abs", "min", "max", NULL};
static const char *const ROUNDED[] = {"add", "sub", "mul", "div", "rcp", "sqrt", "rsqrt", NULL};
static const char *const MARKED_DOUBLE[] = {"isinfd", "isnand", "signbitd", NULL};
static const char *const TESTS[] = {"isinf", "isnan", "finitef", "isfinited", NULL};
static const char *const ROUNDINGS[] = {"_rn", "_rz", "_rd", "_ru", NULL};

/* Python's keywords, and the one name that the generated module needs for itself. */
static const char *const RESERVED[] = {
    "False",   "None",     "True",     "and",    "as",   "assert", "async",  "await",
    "break",   "class",    "continue", "def",    "del",  "elif",   "else",   "except",
    "finally", "for",      "from",     "global", "if",   "import", "in",     "is",
    "lambda",  "nonlocal", "not",      "or",     "pass", "raise",  "return", "try",
    "while",   "with",     "yield",    "core",   NULL};

static const char *after(const char *text, const char *prefix)
{
    return starts_with(text, prefix) ? text + strlen(prefix) : text;
}

static enum scalar unsigned_of(enum scalar type)
{
    return type == INT32 || type == INT64 ? type + 1 : type;
}

static bool takes(const struct symbol *symbol, enum scalar type)
{
    for (size_t i = 0; i < symbol->count; i++)
        if (symbol->arguments[i] == type)
            return true;
    return false;
}

static void set_signs(struct symbol *symbol, const char *name)
{
    size_t first = *name == 'u' ? 0 : symbol->count - !strcmp(name, "sad");
    for (size_t i = first; i < symbol->count; i++)
        symbol->arguments[i] = unsigned_of(symbol->arguments[i]);
    if (*name == 'u')
        symbol->result = unsigned_of(symbol->result);
}

static const char *integer_stem(char *stem)
{
    if (ends_with(stem, "ll"))
        stem[strlen(stem) - 2] = '\0';
    return after(after(stem, "u"), "ll");
}

static const char *floating_stem(const struct symbol *symbol, char *stem, bool rounded)
{
    bool single = symbol->result != FP64 && !takes(symbol, FP64) && takes(symbol, FP32);
    if ((single && ends_with(stem, "f")) || matches_any(stem, MARKED_DOUBLE))
        stem[strlen(stem) - 1] = '\0';
    bool marked = rounded ? *stem == (single ? 'f' : 'd') && matches_any(stem + 1, ROUNDED)
                          : *stem == 'f' && matches_any(stem + 1, ANY_TYPE);
    return stem + marked;
}

static const char *operation_name(struct arena *arena, const struct symbol *symbol,
                                  const char *name)
{
    for (size_t i = 0; i < COUNT(EXCEPTIONS); i++)
        if (!strcmp(name, EXCEPTIONS[i].symbol))
            return EXCEPTIONS[i].operation;
    if (starts_with(name, "fast_"))
        return name;
    const char *rounding = strrchr(name, '_');
    if (!rounding || !matches_any(rounding, ROUNDINGS))
        rounding = "";
    char *stem = arena_strndup(arena, name, strlen(name) - strlen(rounding));
    bool integer = symbol->result < FP32 && !takes(symbol, FP32) && !takes(symbol, FP64);
    return arena_printf(arena, "%s%s",
                        integer ? integer_stem(stem) : floating_stem(symbol, stem, *rounding),
                        rounding);
}

/* An operation has one number of arguments, and picks its overload by their types. */
static bool fits(const struct operation *operation, const struct symbol *symbol)
{
    for (size_t i = 0; i < operation->count; i++) {
        const struct symbol *other = operation->overloads[i];
        if (other->count != symbol->count ||
            !memcmp(other->arguments, symbol->arguments, symbol->count * sizeof(enum scalar)))
            return false;
    }
    return true;
}

static bool join(struct arena *arena, struct externs *externs, const struct symbol *symbol,
                 const char *name)
{
    if (!is_identifier(name) || matches_any(name, RESERVED))
        return false;
    size_t at = 0;
    while (at < externs->operation_count && strcmp(externs->operations[at].name, name))
        at++;
    if (at == externs->operation_count)
        ARENA_PUSH(arena, externs->operations, externs->operation_count, (struct operation){name});
    if (arena->failed || !fits(&externs->operations[at], symbol))
        return false;
    ARENA_PUSH(arena, externs->operations[at].overloads, externs->operations[at].count, symbol);
    return true;
}

void libdevice_group(struct arena *arena, struct externs *externs)
{
    for (size_t i = 0; i < externs->symbol_count; i++) {
        struct symbol *symbol = &externs->symbols[i];
        const char *name = after(symbol->name, "__nv_");
        if (!symbol->skipped && strstr(name, "ieee"))
            symbol->skipped = "an ieee variant";
        if (symbol->skipped)
            continue;
        set_signs(symbol, name);
        if (!join(arena, externs, symbol, operation_name(arena, symbol, name)) &&
            !join(arena, externs, symbol, name))
            symbol->skipped = "its name is taken, or is not one that Python allows";
    }
}

bool libdevice_is_test(const struct operation *operation)
{
    return matches_any(operation->name, TESTS);
}

/* Triton calls these results signed. C would then extend their sign when it widens them. */
enum scalar libdevice_c_result(const struct symbol *symbol)
{
    const char *name = symbol->name;
    bool is_unsigned =
        strstr(name, "2uint_") || strstr(name, "2ull_") || ends_with(name, "_as_uint");
    return is_unsigned ? unsigned_of(symbol->result) : symbol->result;
}
