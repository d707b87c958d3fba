/* A response file, through the launcher's and the library's reading of each argument in it. */
#include "client/launcher/response.h"
#include "toolchain/arguments.h"
#include "toolchain/movable.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The file "f" is the input, so it can name itself. */
static bool read_input(void *input, const char *path, struct buf *text)
{
    if (strcmp(path, "f"))
        return false;
    buf_add(text, ((struct buf *)input)->data, ((struct buf *)input)->size);
    return true;
}

static void read_argument(const char *argument, const char *previous)
{
    size_t done = 0;
    for (struct argument_span span = {0}; argument_next_path(argument, previous, &span);) {
        if (span.start < done || !span.size || span.start + span.size > strlen(argument))
            abort();
        done = span.start + span.size;
    }
    family_named(argument);
    argument_records_paths(argument);
    argument_wants_native_gpu(argument, previous);
    argument_ignores_folder(argument, previous);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buf input = {(char *)data, size};
    const struct compiler_family *tried[] = {&family_clang, &family_nvcc};
    for (size_t each = 0; each < sizeof tried / sizeof *tried; each++) {
        const struct compiler_family *family = tried[each];
        struct arena arena = {0};
        struct response_expansion expansion = {&arena, family, read_input, &input};
        response_expand(&expansion, (char *[]){family == &family_nvcc ? "-optf=f" : "@f"}, 1);
        struct strings words = expansion.words;
        struct command_line line = command_line_read(&arena, family, words.items, words.count);
        if (line.inputs.count > words.count || (!line.inputs.count && !line.bypass_detail))
            abort();
        command_line_read(&arena, &family_unknown, words.items, words.count);
        arguments_are_movable(words.items, words.count);
        for (size_t i = 0; i < words.count; i++)
            read_argument(words.items[i], i ? words.items[i - 1] : "");
        arena_free(&arena);
    }
    return 0;
}
