/* kerncache-nvrtc: one compile with the caller's libnvrtc, as a program that the runner can trace.
 * toolchain/nvrtc_files.h describes its arguments and files. */
#include "base/files.h"
#include "base/text.h"
#include "client/nvrtc/library.h"
#include "toolchain/nvrtc_files.h"

#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

struct compile {
    struct arena arena;
    const char *work;
    struct nvrtc nvrtc;
    void *program;
    struct strings expressions;
    int status; /* of the first call of NVRTC that failed */
};

/* A text's final NUL is no part of its file. */
static const struct result_part {
    const char *part, *file;
    bool text;
} results[] = {
    {.part = "PTX", .file = "ptx", .text = true}, {.part = "CUBIN", .file = "cubin"},
    {.part = "LTOIR", .file = "ltoir"},           {.part = "OptiXIR", .file = "optixir"},
    {.part = "TileIR", .file = "tileir"},
};

static bool read_input(struct compile *compile, const char *name, struct buf *text,
                       struct error *error)
{
    char *path = arena_printf(&compile->arena, "%s/src/%s", compile->work, name);
    return read_file(path, SIZE_MAX / 2, text, error);
}

static bool add_text(struct compile *compile, const char *name, struct strings *texts,
                     struct error *error)
{
    struct buf text = {0};
    bool ok = read_input(compile, name, &text, error);
    strings_add(&compile->arena, texts, buf_text(&text));
    buf_free(&text);
    return ok;
}

static bool read_list(struct compile *compile, const char *name, struct strings *list,
                      struct error *error)
{
    struct buf text = {0};
    bool ok = read_input(compile, name, &text, error);
    for (size_t at = 0; at < text.size; at += strlen(text.data + at) + 1)
        strings_add(&compile->arena, list, text.data + at);
    buf_free(&text);
    return ok;
}

static bool create_program(struct compile *compile, struct error *error)
{
    struct strings names = {0}, texts = {0};
    if (!read_list(compile, NVRTC_NAMES, &names, error))
        return false;
    if (!read_list(compile, NVRTC_EXPRESSIONS, &compile->expressions, error))
        return false;
    if (!add_text(compile, NVRTC_SOURCE, &texts, error))
        return false;
    for (size_t i = 0; i + 1 < names.count; i++)
        if (!add_text(compile, arena_printf(&compile->arena, NVRTC_HEADER, i), &texts, error))
            return false;
    if (compile->arena.failed)
        return fail_memory(error);
    if (!names.count)
        return fail(error, ERR_INVALID, "the source has no name");
    compile->status = compile->nvrtc.create(&compile->program, texts.items[0], names.items[0],
                                            (int)names.count - 1, texts.items + 1, names.items + 1);
    return true;
}

static bool print_log(struct compile *compile, struct error *error)
{
    char *log;
    size_t size;
    bool ok = nvrtc_get(&compile->nvrtc, compile->program, "ProgramLog", &log, &size, error);
    if (ok && size && !write_all(STDERR_FILENO, log, size - 1))
        ok = fail_errno(error, "print the log");
    free(log);
    return ok;
}

static bool write_output(struct compile *compile, const char *name, const char *data, size_t size,
                         struct error *error)
{
    char *path = arena_printf(&compile->arena, "%s/out/%s", compile->work, name);
    return write_file(path, data, size, 0666, error);
}

static bool write_result(struct compile *compile, const struct result_part *result,
                         struct error *error)
{
    char *data;
    size_t size;
    bool ok = nvrtc_get(&compile->nvrtc, compile->program, result->part, &data, &size, error);
    if (ok && size)
        ok = write_output(compile, result->file, data, size - result->text, error);
    free(data);
    return ok;
}

static bool write_lowered_names(struct compile *compile, struct error *error)
{
    struct buf lines = {0};
    for (size_t i = 0; i < compile->expressions.count && !compile->status; i++) {
        const char *name = NULL;
        compile->status =
            compile->nvrtc.lowered_name(compile->program, compile->expressions.items[i], &name);
        buf_printf(&lines, "%s\n", name ? name : "");
    }
    bool ok;
    if (lines.failed)
        ok = fail_memory(error);
    else
        ok = write_output(compile, "names", buf_text(&lines), lines.size, error);
    buf_free(&lines);
    return ok;
}

/* A failure of NVRTC's own sets `compile->status`, and is no error. */
static bool run(struct compile *compile, char *const *options, int option_count,
                struct error *error)
{
    if (!create_program(compile, error))
        return false;
    for (size_t i = 0; i < compile->expressions.count && !compile->status; i++)
        compile->status =
            compile->nvrtc.add_expression(compile->program, compile->expressions.items[i]);
    if (compile->status)
        return true;
    compile->status = compile->nvrtc.compile(compile->program, option_count, options);
    if (!print_log(compile, error))
        return false;
    if (compile->status)
        return true;
    for (size_t i = 0; i < COUNT(results); i++)
        if (!write_result(compile, &results[i], error))
            return false;
    return write_lowered_names(compile, error);
}

/* Page faults are an eighth of a small compile in a new process. */
static void use_huge_pages(void)
{
    enum {
        HEAP_STEP = 64 << 20,
        HUGE_PAGE = 2 << 20
    };
    mallopt(M_TOP_PAD, HEAP_STEP);
    mallopt(M_MMAP_THRESHOLD, HEAP_STEP / 2);
    char *volatile first = malloc(HUGE_PAGE);
    madvise(first + -(uintptr_t)first % HUGE_PAGE, HEAP_STEP, MADV_HUGEPAGE);
    free(first);
}

int main(int argc, char **argv)
{
    enum {
        WORK = 1,
        LIBRARY,
        BUILTINS
    };
    int dashes = BUILTINS;
    while (dashes < argc && strcmp(argv[dashes], "--"))
        dashes++;
    if (dashes >= argc) {
        fputs("This program is a part of kerncache, which runs it with " NVRTC_USAGE "\n", stderr);
        return NVRTC_NOT_RUN;
    }
    use_huge_pages();
    struct compile compile = {.work = argv[WORK]};
    struct error error;
    bool ok = nvrtc_load(&compile.nvrtc, argv[LIBRARY], argv + BUILTINS, dashes - BUILTINS, &error);
    if (ok)
        ok = run(&compile, argv + dashes + 1, argc - dashes - 1, &error);
    if (!ok)
        error_print(&error);
    fflush(NULL);
    _exit(ok ? compile.status : NVRTC_NOT_RUN); /* NVRTC's destructors take milliseconds */
}
