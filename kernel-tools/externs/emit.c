#include "kernel-tools/externs/externs.h"

static const struct {
    const char *triton, *c;
} TYPES[] = {
    [INT32] = {"int32", "int"},       [UINT32] = {"uint32", "unsigned int"},
    [INT64] = {"int64", "long long"}, [UINT64] = {"uint64", "unsigned long long"},
    [FP32] = {"fp32", "float"},       [FP64] = {"fp64", "double"},
};

static void python_arguments(struct buf *out, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buf_printf(out, "%sarg%zu", i ? ", " : "", i);
}

static void python_overload(struct buf *out, const struct symbol *symbol)
{
    buf_puts(out, "            (");
    for (size_t i = 0; i < symbol->count; i++)
        buf_printf(out, "%score.dtype(\"%s\")", i ? ", " : "", TYPES[symbol->arguments[i]].triton);
    buf_printf(out, "%s): (\"%s\", core.dtype(\"%s\")),\n", symbol->count == 1 ? "," : "",
               symbol->name, TYPES[symbol->result].triton);
}

/* The library's name and path stay empty: Triton links what its extern_libs option names. */
static void python_operation(struct buf *out, const struct operation *operation)
{
    buf_printf(out, "\n\n@core.extern\ndef %s(", operation->name);
    python_arguments(out, operation->overloads[0]->count);
    buf_puts(out, ", _semantic=None):\n    return core.extern_elementwise(\n        \"\", \"\", [");
    python_arguments(out, operation->overloads[0]->count);
    buf_puts(out, "], {\n");
    for (size_t i = 0; i < operation->count; i++)
        python_overload(out, operation->overloads[i]);
    buf_printf(out, "        }, is_pure=True, _semantic=_semantic)%s\n",
               libdevice_is_test(operation) ? ".to(core.int1, _semantic=_semantic)" : "");
}

void emit_python(struct buf *out, const struct externs *externs)
{
    buf_puts(
        out,
        "\"\"\"libdevice's functions, for Triton kernels. Written by `kerncache externs`.\"\"\"\n\n"
        "from triton.language import core\n");
    for (size_t i = 0; i < externs->operation_count; i++)
        python_operation(out, &externs->operations[i]);
}

static void c_prototype(struct buf *out, const struct symbol *symbol)
{
    buf_printf(out, "KC_LIBDEVICE %s %s(", TYPES[libdevice_c_result(symbol)].c, symbol->name);
    for (size_t i = 0; i < symbol->count; i++)
        buf_printf(out, "%s%s", i ? ", " : "", TYPES[symbol->arguments[i]].c);
    buf_puts(out, ");\n");
}

void emit_c_header(struct buf *out, const struct externs *externs)
{
    buf_puts(out, "/* libdevice's functions, for C and CUDA. Written by `kerncache externs`. */\n"
                  "#ifndef KC_LIBDEVICE_H\n#define KC_LIBDEVICE_H\n\n"
                  "#ifdef __CUDACC__\n#define KC_LIBDEVICE __device__\n"
                  "#else\n#define KC_LIBDEVICE\n#endif\n\n"
                  "#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    for (size_t i = 0; i < externs->operation_count; i++) {
        const struct operation *operation = &externs->operations[i];
        buf_printf(out, "\n/* %s */\n", operation->name);
        for (size_t j = 0; j < operation->count; j++)
            c_prototype(out, operation->overloads[j]);
    }
    buf_puts(out, "\n#ifdef __cplusplus\n}\n#endif\n\n#undef KC_LIBDEVICE\n#endif\n");
}

static json_t *operation_json(const struct operation *operation)
{
    json_t *overloads = json_array();
    for (size_t i = 0; i < operation->count; i++) {
        const struct symbol *symbol = operation->overloads[i];
        json_t *arguments = json_array();
        for (size_t j = 0; j < symbol->count; j++)
            json_push(&arguments, json_string(TYPES[symbol->arguments[j]].triton));
        json_push(&overloads, json_pack("{ss so ss}", "symbol", symbol->name, "arguments",
                                        arguments, "result", TYPES[symbol->result].triton));
    }
    return json_pack("{ss so}", "name", operation->name, "overloads", overloads);
}

json_t *externs_json(const struct externs *externs)
{
    json_t *operations = json_array(), *skipped = json_array();
    for (size_t i = 0; i < externs->operation_count; i++)
        json_push(&operations, operation_json(&externs->operations[i]));
    for (size_t i = 0; i < externs->symbol_count; i++) {
        const struct symbol *symbol = &externs->symbols[i];
        if (symbol->skipped)
            json_push(&skipped, json_pack("{so so}", "symbol", json_escaped(symbol->name), "reason",
                                          json_escaped(symbol->skipped)));
    }
    size_t symbols = externs->symbol_count - json_array_size(skipped);
    return json_pack("{sI sI so so}", "definitions", (json_int_t)externs->symbol_count, "symbols",
                     (json_int_t)symbols, "operations", operations, "skipped", skipped);
}
