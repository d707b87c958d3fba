/* generate-docs man TEMPLATE OUTPUT
 * generate-docs markdown variables OUTPUT
 * generate-docs bash|zsh|fish PROGRAM OUTPUT */
#include "base/files.h"
#include "proto/limits.h"
#include "tools/gendocs/generate.h"

#include <stdio.h>
#include <string.h>

static bool generate(struct buf *out, struct arena *arena, const char *format, const char *argument,
                     struct error *error)
{
    if (!strcmp(format, "man")) {
        struct buf template = {0};
        bool ok = read_file(argument, MIB, &template, error);
        write_manual(out, arena, buf_text(&template));
        buf_free(&template);
        return ok;
    }
    if (!strcmp(format, "markdown")) {
        write_variables_page(out);
        return true;
    }
    struct doc_program program =
        strcmp(argument, "kerncached") ? read_commands(arena) : read_settings(arena, true);
    if (arena->failed)
        return fail_memory(error);
    if (!strcmp(format, "bash"))
        write_bash(out, arena, &program);
    else if (!strcmp(format, "zsh"))
        write_zsh(out, arena, &program);
    else if (!strcmp(format, "fish"))
        write_fish(out, arena, &program);
    else
        return fail(error, ERR_INVALID, "the format '%s' is unknown", format);
    return true;
}

static bool write_page(struct buf *out, struct arena *arena, int argc, char **argv,
                       struct error *error)
{
    if (argc != 4)
        return fail(error, ERR_INVALID, "name a format, its argument, and a file");
    if (!generate(out, arena, argv[1], argv[2], error))
        return false;
    if (arena->failed || out->failed)
        return fail_memory(error);
    return write_file(argv[3], out->data, out->size, 0644, error);
}

int main(int argc, char **argv)
{
    struct arena arena = {0};
    struct buf out = {0};
    struct error error;
    bool ok = write_page(&out, &arena, argc, argv, &error);
    if (!ok)
        fprintf(stderr, "generate-docs: %s\n", error.message);
    buf_free(&out);
    arena_free(&arena);
    return !ok;
}
