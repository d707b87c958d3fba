/* A build's input, through the readers of macros and of binary formats. */
#include "toolchain/binary_format.h"
#include "toolchain/path_macros.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_path(void *data, const char *text, size_t size)
{
    (void)data;
    if (memchr(text, 0, size))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const char *text = (const char *)data;
    binary_inspect(text, size, read_path, NULL);
    struct arena arena = {0};
    struct path_macros *macros = path_macros_new(&arena, size % 2);
    if (macros) {
        size_t count;
        path_macros_add_code(macros, "m.c", text, size);
        path_macros_add_options(macros, text, size);
        path_macros_solve(macros, &count);
        if (count > 1)
            abort();
    }
    path_macros_free(macros);
    arena_free(&arena);
    return 0;
}
