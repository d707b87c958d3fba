#include "kernel-tools/common/common.h"

#include "base/files.h"
#include "base/staged_file.h"
#include "base/text.h"

#include <errno.h>
#include <sys/stat.h>

const char *text_result(struct buf *out)
{
    if (!out->failed)
        return buf_text(out);
    kernel_no_memory();
    return NULL;
}

static int append(const char *data, size_t size, void *out)
{
    buf_add(out, data, size);
    return 0;
}

const char *json_result(struct buf *out, json_t *value)
{
    buf_free(out);
    if (!value || json_dump_callback(value, append, out, 0))
        out->failed = true;
    json_decref(value);
    return text_result(out);
}

void json_push(json_t **array, json_t *item)
{
    if (json_array_append_new(*array, item)) {
        json_decref(*array);
        *array = NULL;
    }
}

/* Rules out what would make the rename fail: a folder at the path, or too long a name. */
static bool stage(const struct text_file *file, struct staged_file *staged)
{
    struct stat status;
    if (stat(file->path, &status)) {
        if (errno == ENAMETOOLONG)
            return false;
    } else if (S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return false;
    }
    if (!staged_file_open(staged, file->path, 0666))
        return false;
    if (!write_all(staged->fd, file->text, strlen(file->text)))
        return false;
    return staged_file_close(staged);
}

bool write_both(const struct text_file files[2], struct error *error)
{
    struct staged_file staged[2] = {{.fd = -1}, {.fd = -1}};
    bool ok = true;
    for (int i = 0; ok && i < 2; i++)
        if (!stage(&files[i], &staged[i]))
            ok = fail_errno(error, "write %s", files[i].path);
    for (int i = 0; i < 2; i++) {
        if (ok && !staged_file_commit(&staged[i]))
            ok = fail_errno(error, "write %s", files[i].path);
        staged_file_discard(&staged[i]);
    }
    return ok;
}
