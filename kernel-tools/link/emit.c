/* Writes the dispatcher. Its source includes none of the headers, so it compiles from any folder,
 * and it numbers its arguments, so that no kernel's choice of names can hide a function. */
#include "kernel-tools/link/link.h"

#include "base/text.h"

static const char *const MODES[] = {"load", "unload"};

/* Names that a Python kernel may give an argument, and a prototype for C and C++ may not. */
/* clang-format off */
static const char *const TAKEN_NAMES[] = {
    "stream", "algo_id", "alignas", "alignof", "and_eq", "asm", "bitand", "bitor", "bool", "catch",
    "char8_t", "char16_t", "char32_t", "co_await", "co_return", "co_yield", "compl", "concept",
    "const_cast", "consteval", "constexpr", "constinit", "decltype", "delete", "dynamic_cast",
    "explicit", "export", "false", "friend", "mutable", "namespace", "new", "noexcept", "not_eq",
    "nullptr", "operator", "or_eq", "private", "protected", "public", "reinterpret_cast",
    "requires", "static_assert", "static_cast", "template", "this", "thread_local", "throw", "true",
    "typeid", "typename", "typeof", "typeof_unqual", "using", "virtual", "wchar_t", "xor", "xor_eq",
    NULL};
/* clang-format on */

enum list {
    NAMED,    /* int32_t n */
    NUMBERED, /* int32_t arg0 */
    PASSED    /* arg0 */
};

/* Writes "(stream, ARGUMENTS" and leaves the list open. */
static void open_list(struct buf *out, const struct signature *signature, enum list style,
                      bool for_variant)
{
    buf_puts(out, style == PASSED ? "(stream" : "(TT_StreamTy stream");
    for (size_t i = 0; i < signature->count; i++) {
        const struct argument *argument = &signature->items[i];
        if (for_variant && argument->hint == HINT_ONE)
            continue;
        buf_puts(out, ", ");
        if (style != PASSED)
            buf_printf(out, "%s%s", argument->type, ends_with(argument->type, "*") ? "" : " ");
        if (style != NAMED)
            buf_printf(out, "arg%zu", i);
        else
            buf_printf(out, matches_any(argument->name, TAKEN_NAMES) ? "/* %s */" : "%s",
                       argument->name);
    }
}

static void launcher(struct buf *out, const struct kernel *kernel, const char *symbol,
                     const char *ending, enum list style, const char *after)
{
    buf_printf(out, "TT_ResultTy %s%s", symbol, ending);
    open_list(out, &kernel->signature, style, false);
    buf_puts(out, after);
}

static void declare_loaders(struct buf *out, const char *symbol)
{
    buf_printf(out, "void load_%s(void);\nvoid unload_%s(void);\n", symbol, symbol);
}

static void declare_kernel(struct buf *out, const struct kernel *kernel, enum list style)
{
    buf_puts(out, "\n");
    launcher(out, kernel, kernel->symbol, "", style, ", int algo_id);\n");
    launcher(out, kernel, kernel->symbol, "_default", style, ");\n");
    buf_printf(out, "int %s_get_num_algos(void);\n", kernel->symbol);
    declare_loaders(out, kernel->symbol);
    for (size_t i = 0; i < kernel->count; i++) {
        buf_printf(out, "\n/* algo_id %zu */\n", i);
        launcher(out, kernel, kernel->algorithms[i].symbol, "", style, ");\n");
        declare_loaders(out, kernel->algorithms[i].symbol);
    }
}

/* The guard and the three names are those of Triton's linker, whose headers can stand beside it. */
static void open_file(struct buf *out, const struct library *library, enum list style)
{
    const struct backend *backend = library->backend;
    buf_printf(out,
               "/* Written by `kerncache link`. */\n"
               "#ifndef TT_LINK_INCLUDES\n#define TT_LINK_INCLUDES\n#include <stdint.h>\n%s"
               "typedef %s TT_StreamTy;\ntypedef %s TT_ResultTy;\n"
               "#define TT_ERROR_INVALID_VALUE %s\n#endif\n\n"
               "#ifdef __cplusplus\nextern \"C\" {\n#endif\n",
               backend->include, backend->stream, backend->result, backend->invalid_value);
    for (size_t i = 0; i < library->count; i++)
        declare_kernel(out, &library->kernels[i], style);
}

static void close_file(struct buf *out)
{
    buf_puts(out, "\n#ifdef __cplusplus\n}\n#endif\n");
}

static void try_variant(struct buf *out, const struct variant *variant)
{
    const char *joiner = "if (";
    buf_puts(out, "    ");
    for (size_t i = 0; i < variant->signature.count; i++) {
        enum hint hint = variant->signature.items[i].hint;
        if (hint) {
            buf_printf(out, hint == HINT_ONE ? "%sarg%zu == 1" : "%s(uintptr_t)arg%zu %% 16 == 0",
                       joiner, i);
            joiner = " && ";
        }
    }
    buf_printf(out, "%sreturn %s", variant->hints ? ")\n        " : "", variant->symbol);
    open_list(out, &variant->signature, PASSED, true);
    buf_puts(out, ");\n");
}

static void define_algorithm(struct buf *out, const struct kernel *kernel,
                             const struct algorithm *algorithm)
{
    for (size_t i = 0; i < algorithm->count; i++) {
        buf_printf(out, "\nTT_ResultTy %s", algorithm->variants[i]->symbol);
        open_list(out, &algorithm->variants[i]->signature, NUMBERED, true);
        buf_puts(out, ");\n");
        declare_loaders(out, algorithm->variants[i]->symbol);
    }
    buf_puts(out, "\n");
    launcher(out, kernel, algorithm->symbol, "", NUMBERED, ")\n{\n");
    for (size_t i = 0; i < algorithm->count; i++)
        try_variant(out, algorithm->variants[i]);
    if (algorithm->variants[algorithm->count - 1]->hints)
        buf_puts(out, "    return TT_ERROR_INVALID_VALUE;\n");
    buf_puts(out, "}\n");
    for (size_t mode = 0; mode < COUNT(MODES); mode++) {
        buf_printf(out, "\nvoid %s_%s(void)\n{\n", MODES[mode], algorithm->symbol);
        for (size_t i = 0; i < algorithm->count; i++)
            buf_printf(out, "    %s_%s();\n", MODES[mode], algorithm->variants[i]->symbol);
        buf_puts(out, "}\n");
    }
}

static void call_algorithm(struct buf *out, const struct kernel *kernel, size_t index)
{
    buf_printf(out, "return %s", kernel->algorithms[index].symbol);
    open_list(out, &kernel->signature, PASSED, false);
    buf_puts(out, ");\n");
}

/* Triton's linker exports this table, and leaves it out of its header. It is weak, and nothing
 * here reads it, so a program may have its own use for the name. */
static void define_table(struct buf *out, const struct kernel *kernel)
{
    buf_printf(out, "\n#ifdef __GNUC__\n__attribute__((weak))\n#endif\nTT_ResultTy (*%s[])",
               kernel->table);
    open_list(out, &kernel->signature, NUMBERED, false);
    buf_puts(out, ") = {\n");
    for (size_t i = 0; i < kernel->count; i++)
        buf_printf(out, "    %s,\n", kernel->algorithms[i].symbol);
    buf_puts(out, "};\n");
}

static void define_kernel(struct buf *out, const struct kernel *kernel)
{
    for (size_t i = 0; i < kernel->count; i++)
        define_algorithm(out, kernel, &kernel->algorithms[i]);
    if (kernel->table)
        define_table(out, kernel);
    buf_puts(out, "\n");
    launcher(out, kernel, kernel->symbol, "", NUMBERED,
             ", int algo_id)\n{\n    switch (algo_id) {\n");
    for (size_t i = 0; i < kernel->count; i++) {
        buf_printf(out, "    case %zu:\n        ", i);
        call_algorithm(out, kernel, i);
    }
    buf_puts(out, "    default:\n        return TT_ERROR_INVALID_VALUE;\n    }\n}\n\n");
    launcher(out, kernel, kernel->symbol, "_default", NUMBERED, ")\n{\n    ");
    call_algorithm(out, kernel, 0);
    buf_printf(out, "}\n\nint %s_get_num_algos(void)\n{\n    return %zu;\n}\n", kernel->symbol,
               kernel->count);
    for (size_t mode = 0; mode < COUNT(MODES); mode++) {
        buf_printf(out, "\nvoid %s_%s(void)\n{\n", MODES[mode], kernel->symbol);
        for (size_t i = 0; i < kernel->count; i++)
            buf_printf(out, "    %s_%s();\n", MODES[mode], kernel->algorithms[i].symbol);
        buf_puts(out, "}\n");
    }
}

void emit_header(struct buf *out, const struct library *library)
{
    open_file(out, library, NAMED);
    close_file(out);
}

void emit_source(struct buf *out, const struct library *library)
{
    open_file(out, library, NUMBERED);
    for (size_t i = 0; i < library->count; i++)
        define_kernel(out, &library->kernels[i]);
    close_file(out);
}
