/* The stages of the extern stubs: read definitions from LLVM's text, group them into operations,
 * and emit those. Only disassemble() does I/O. One thread per arena. */
#ifndef KERNEL_TOOLS_EXTERNS_EXTERNS_H
#define KERNEL_TOOLS_EXTERNS_EXTERNS_H

#include "kernel-tools/common/common.h"

/* Each unsigned type follows its signed one. */
enum scalar {
    INT32,
    UINT32,
    INT64,
    UINT64,
    FP32,
    FP64
};

struct symbol {
    const char *name;
    const char *skipped; /* why it gets no stub, or NULL */
    enum scalar result, *arguments;
    size_t count;
};

struct operation {
    const char *name;
    const struct symbol **overloads;
    size_t count;
};

struct externs {
    struct symbol *symbols; /* every definition, in the library's order */
    size_t symbol_count;
    struct operation *operations;
    size_t operation_count;
};

bool is_bitcode(const char *data, size_t size);
bool disassemble(const char *program, const struct buf *bitcode, struct buf *text,
                 struct error *error);

/* Fills in the symbols. All integers are signed, since LLVM does not say. */
bool ir_parse(struct arena *arena, const char *path, const char *text, size_t size,
              struct externs *externs, struct error *error);

/* Applies libdevice's conventions: signs, what to skip, and which symbols share an operation. */
void libdevice_group(struct arena *arena, struct externs *externs);
bool libdevice_is_test(const struct operation *operation); /* gives a truth value */
enum scalar libdevice_c_result(const struct symbol *symbol);

void emit_python(struct buf *out, const struct externs *externs);
void emit_c_header(struct buf *out, const struct externs *externs);
json_t *externs_json(const struct externs *externs);

#endif
