/* LLVM's text form, through to the stubs. */
#include "kernel-tools/externs/externs.h"

#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct externs externs = {0};
    struct buf out = {0};
    struct error error;
    if (ir_parse(&arena, "library.ll", (const char *)data, size, &externs, &error)) {
        libdevice_group(&arena, &externs);
        emit_python(&out, &externs);
        emit_c_header(&out, &externs);
        if (!json_result(&out, externs_json(&externs)))
            abort();
    }
    buf_free(&out);
    arena_free(&arena);
    return 0;
}
