/* A header from triton.tools.compile, through to the dispatcher. */
#include <kerncache/link.h>
#include <stdint.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    kc_linker *linker = kc_linker_new();
    if (kc_linker_add_text(linker, "kernel.h", (const char *)data, size) == KC_OK &&
        kc_linker_source(linker) && !kc_linker_json(linker))
        abort();
    kc_linker_free(linker);
    return 0;
}
