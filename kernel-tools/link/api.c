#include "kernel-tools/link/link.h"

#include "base/files.h"
#include "base/text.h"

#include <kerncache/link.h>
#include <stdlib.h>
#include <sys/stat.h>

enum {
    LARGEST_HEADER = 64 << 20
};

struct kc_linker {
    struct arena arena;
    const char *prefix;
    struct variant_list variants;
    struct arena grouping; /* holds `library`, which each result makes anew */
    struct library library;
    struct buf header, source, json;
};

kc_linker *kc_linker_new(void)
{
    kc_linker *linker = calloc(1, sizeof *linker);
    if (linker)
        linker->prefix = "";
    return linker;
}

void kc_linker_free(kc_linker *linker)
{
    if (!linker)
        return;
    buf_free(&linker->json);
    buf_free(&linker->source);
    buf_free(&linker->header);
    arena_free(&linker->grouping);
    arena_free(&linker->arena);
    free(linker);
}

kc_status kc_linker_set_prefix(kc_linker *linker, const char *prefix)
{
    if (!linker)
        return kernel_no_memory();
    if (*prefix && !is_identifier(prefix))
        return kernel_status(
            fail(kernel_error(), ERR_INVALID, "prefix '%s' cannot start a C name", prefix));
    linker->prefix = arena_strdup(&linker->arena, prefix);
    return linker->arena.failed ? kernel_no_memory() : KC_OK;
}

kc_status kc_linker_add_text(kc_linker *linker, const char *path, const char *text, size_t size)
{
    if (!linker)
        return kernel_no_memory();
    return kernel_status(header_parse(&linker->arena, arena_strdup(&linker->arena, path), text,
                                      size, &linker->variants, kernel_error()));
}

kc_status kc_linker_add_file(kc_linker *linker, const char *path)
{
    struct buf text = {0};
    kc_status status = kernel_status(read_file(path, LARGEST_HEADER, &text, kernel_error()));
    if (!status)
        status = kc_linker_add_text(linker, path, buf_text(&text), text.size);
    buf_free(&text);
    return status;
}

/* Brings the library and its two texts up to date. */
static bool resolve(kc_linker *linker, struct error *error)
{
    if (!linker || linker->arena.failed)
        return fail_memory(error);
    arena_free(&linker->grouping);
    if (!library_group(&linker->grouping, &linker->variants, linker->prefix, &linker->library,
                       error))
        return false;
    buf_free(&linker->header);
    buf_free(&linker->source);
    emit_header(&linker->header, &linker->library);
    emit_source(&linker->source, &linker->library);
    if (linker->header.failed || linker->source.failed)
        return fail_memory(error);
    return true;
}

const char *kc_linker_header(kc_linker *linker)
{
    return resolve(linker, kernel_error()) ? linker->header.data : NULL;
}

const char *kc_linker_source(kc_linker *linker)
{
    return resolve(linker, kernel_error()) ? linker->source.data : NULL;
}

const char *kc_linker_json(kc_linker *linker)
{
    if (!resolve(linker, kernel_error()))
        return NULL;
    return json_result(&linker->json, library_json(&linker->library));
}

static bool is_same_file(const char *one, const char *other)
{
    struct stat a, b;
    return !stat(one, &a) && !stat(other, &b) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static bool check_not_an_input(kc_linker *linker, const char *path, struct error *error)
{
    for (size_t i = 0; i < linker->variants.count; i++) {
        const char *header = linker->variants.items[i].location.path;
        if (is_same_file(path, header) ||
            is_same_file(path, source_beside(&linker->grouping, header)))
            return fail(error, ERR_INVALID, "the output %s would overwrite an input", path);
    }
    if (linker->grouping.failed)
        return fail_memory(error);
    return true;
}

kc_status kc_linker_write(kc_linker *linker, const char *out)
{
    struct error *error = kernel_error();
    if (!resolve(linker, error))
        return kernel_status(false);
    size_t size = strlen(out) - (ends_with(out, ".h") || ends_with(out, ".c") ? 2 : 0);
    const char *stem = arena_strndup(&linker->grouping, out, size);
    const struct text_file files[2] = {
        {arena_printf(&linker->grouping, "%s.h", stem), linker->header.data},
        {arena_printf(&linker->grouping, "%s.c", stem), linker->source.data},
    };
    if (!is_plain_name(path_name(stem)))
        return kernel_status(
            fail(error, ERR_INVALID, "the output '%s' does not end in a file name", out));
    return kernel_status(check_not_an_input(linker, files[0].path, error) &&
                         check_not_an_input(linker, files[1].path, error) &&
                         write_both(files, error));
}

kc_status kc_linker_fill_request(kc_linker *linker, kc_request *request)
{
    return kernel_status(resolve(linker, kernel_error()) &&
                         library_request(&linker->library, &linker->variants, linker->source.data,
                                         request, kernel_error()));
}
