#include "kernel-tools/common/common.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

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

json_t *json_text(const char *text)
{
    json_t *value = json_string(text);
    if (value)
        return value;
    struct buf spelled = {0};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++)
        buf_printf(&spelled, *at < 0x80 ? "%c" : "\\x%02x", *at);
    value = spelled.failed ? NULL : json_string(buf_text(&spelled));
    buf_free(&spelled);
    return value;
}

void json_push(json_t **array, json_t *item)
{
    if (json_array_append_new(*array, item)) {
        json_decref(*array);
        *array = NULL;
    }
}

/* Writes the file under a name of its own, from which a rename can hardly fail. */
static bool stage(const struct output *file, char *staged, int number, struct error *error)
{
    struct stat status;
    int folder = (int)(path_name(file->path) - file->path);
    if (stat(file->path, &status) == 0 && S_ISDIR(status.st_mode))
        errno = EISDIR;
    else if (errno == ENAMETOOLONG)
        ;
    else if (path_format(staged, "%.*s.kerncache-%x-%d", folder, file->path, gettid(), number)) {
        if (write_file(staged, file->text, strlen(file->text), 0666, error))
            return true;
        errno = error->system;
    }
    return fail_errno(error, "write %s", file->path);
}

bool write_both(const struct output files[2], struct error *error)
{
    char staged[2][PATH_MAX] = {"", ""};
    bool ok = true;
    for (int i = 0; ok && i < 2; i++) {
        errno = 0;
        ok = stage(&files[i], staged[i], i, error);
    }
    for (int i = 0; i < 2; i++) {
        if (ok && rename(staged[i], files[i].path))
            ok = fail_errno(error, "write %s", files[i].path);
        if (!ok)
            unlink(staged[i]);
    }
    return ok;
}
