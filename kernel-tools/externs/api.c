#include "kernel-tools/externs/externs.h"

#include "base/files.h"

#include <kerncache/externs.h>
#include <stdlib.h>
#include <string.h>

enum {
    LARGEST_LIBRARY = 1 << 30
};

struct kc_externs {
    struct arena arena;
    struct externs found;
    struct buf python, header, json;
};

static bool read_text(const char *path, const char *llvm_dis, struct buf *text, struct error *error)
{
    if (!read_file(path, LARGEST_LIBRARY, text, error))
        return false;
    if (!is_bitcode(text->data, text->size))
        return true;
    struct buf bitcode = *text;
    *text = (struct buf){0};
    bool ok = disassemble(llvm_dis, &bitcode, text, error);
    if (!ok)
        error_prefix(error, "%s", path);
    buf_free(&bitcode);
    return ok;
}

static bool generate(kc_externs *externs, const char *path, const struct buf *text,
                     struct error *error)
{
    if (!ir_parse(&externs->arena, path, buf_text(text), text->size, &externs->found, error))
        return false;
    libdevice_group(&externs->arena, &externs->found);
    if (externs->arena.failed)
        return fail_memory(error);
    emit_python(&externs->python, &externs->found);
    emit_c_header(&externs->header, &externs->found);
    if (externs->python.failed || externs->header.failed)
        return fail_memory(error);
    return true;
}

kc_status kc_externs_read(kc_externs **externs, const char *name, const char *path,
                          const char *llvm_dis)
{
    struct error *error = kernel_error();
    *externs = NULL;
    if (strcmp(name, "libdevice"))
        return kernel_status(
            fail(error, ERR_INVALID, "unknown library '%s': the known one is libdevice", name));
    kc_externs *made = calloc(1, sizeof *made);
    if (!made)
        return kernel_no_memory();
    struct buf text = {0};
    bool ok = read_text(path, llvm_dis ? llvm_dis : "llvm-dis", &text, error) &&
              generate(made, path, &text, error);
    buf_free(&text);
    if (ok)
        *externs = made;
    else
        kc_externs_free(made);
    return kernel_status(ok);
}

void kc_externs_free(kc_externs *externs)
{
    if (!externs)
        return;
    buf_free(&externs->json);
    buf_free(&externs->header);
    buf_free(&externs->python);
    arena_free(&externs->arena);
    free(externs);
}

const char *kc_externs_python(kc_externs *externs)
{
    return externs ? externs->python.data : NULL;
}

const char *kc_externs_header(kc_externs *externs)
{
    return externs ? externs->header.data : NULL;
}

const char *kc_externs_json(kc_externs *externs)
{
    return externs ? json_result(&externs->json, externs_json(&externs->found)) : NULL;
}

kc_status kc_externs_write(kc_externs *externs, const char *folder)
{
    if (!externs)
        return kernel_no_memory();
    const struct text_file files[2] = {
        {arena_printf(&externs->arena, "%s/libdevice.py", folder), externs->python.data},
        {arena_printf(&externs->arena, "%s/libdevice.h", folder), externs->header.data},
    };
    if (externs->arena.failed)
        return kernel_no_memory();
    return kernel_status(make_folders(folder, 0777, kernel_error()) &&
                         write_both(files, kernel_error()));
}
