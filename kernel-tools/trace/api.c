#include "kernel-tools/trace/trace.h"

#include "base/files.h"
#include "base/text.h"

#include <dirent.h>
#include <errno.h>
#include <kerncache/trace.h>
#include <limits.h>
#include <stdlib.h>

static const size_t LARGEST_FILE = (size_t)4 << 30;

struct kc_trace {
    struct scope_trace trace;
    struct buf text;
};

kc_trace *kc_trace_new(void)
{
    return calloc(1, sizeof(kc_trace));
}

void kc_trace_free(kc_trace *trace)
{
    if (!trace)
        return;
    buf_free(&trace->text);
    trace_free(&trace->trace);
    free(trace);
}

static bool is_whole(const kc_trace *trace)
{
    if (!trace || trace->trace.arena.failed || trace->trace.spans.failed)
        return fail_memory(kernel_error());
    return true;
}

kc_status kc_trace_add_text(kc_trace *trace, const char *path, const char *text, size_t size)
{
    struct arena arena = {0};
    struct recordings recordings = {0};
    bool ok =
        is_whole(trace) && recordings_parse(&arena, path, text, size, &recordings, kernel_error());
    for (size_t i = 0; ok && i < recordings.count; i++)
        trace_pair(&trace->trace, &recordings.items[i]);
    arena_free(&arena);
    return kernel_status(ok && is_whole(trace));
}

static bool add_one(kc_trace *trace, const char *path, struct error *error)
{
    struct buf text = {0};
    bool ok = read_file(path, LARGEST_FILE, &text, error) &&
              kc_trace_add_text(trace, path, buf_text(&text), text.size) == KC_OK;
    buf_free(&text);
    return ok;
}

static int is_trace(const struct dirent *entry)
{
    return ends_with(entry->d_name, ".kctrace");
}

kc_status kc_trace_add_file(kc_trace *trace, const char *path)
{
    struct error *error = kernel_error();
    struct dirent **entries;
    int count = scandir(path, &entries, is_trace, versionsort);
    if (count < 0)
        return kernel_status(errno == ENOTDIR ? add_one(trace, path, error)
                                              : fail_errno(error, "%s", path));
    bool ok = true;
    if (!count)
        ok = fail(error, ERR_INVALID,
                  "%s: holds no .kctrace file; was the module built with --profile?", path);
    for (int i = 0; i < count; i++) {
        char file[PATH_MAX];
        if (ok && !path_format(file, "%s/%s", path, entries[i]->d_name))
            ok = fail_errno(error, "%s", path);
        if (ok)
            ok = add_one(trace, file, error);
        free(entries[i]);
    }
    free(entries);
    return kernel_status(ok);
}

kc_status kc_trace_add_span(kc_trace *trace, const char *source, const char *scope,
                            const char *detail, int64_t start, int64_t duration)
{
    if (start < 0 || duration < 0)
        return kernel_status(
            fail(kernel_error(), ERR_INVALID, "span '%s' has a negative start or duration", scope));
    if (!is_whole(trace))
        return kernel_status(false);
    struct scope_trace *model = &trace->trace;
    trace_add(model, &(struct scope_span){
                         .scope = trace_scope(model, source, scope),
                         .track = trace_track(model, source, source),
                         .detail = detail ? arena_strdup(&model->arena, detail) : NULL,
                         .start = start,
                         .duration = duration,
                         .cycles = -1,
                         .launch = -1,
                         .block = -1,
                         .overlaps = true,
                     });
    return kernel_status(is_whole(trace));
}

const char *kc_trace_json(kc_trace *trace)
{
    return is_whole(trace) ? json_result(&trace->text, summary_json(&trace->trace)) : NULL;
}

const char *kc_trace_table(kc_trace *trace)
{
    if (!is_whole(trace))
        return NULL;
    json_t *summary = summary_json(&trace->trace);
    buf_free(&trace->text);
    if (summary)
        summary_table(&trace->text, summary);
    else
        trace->text.failed = true;
    json_decref(summary);
    return text_result(&trace->text);
}

kc_status kc_trace_write_chrome(kc_trace *trace, const char *path)
{
    if (!is_whole(trace))
        return kernel_status(false);
    struct buf text = {0};
    chrome_format(&text, &trace->trace);
    bool ok = text_result(&text) && write_file(path, text.data, text.size, 0666, kernel_error());
    buf_free(&text);
    return kernel_status(ok);
}
