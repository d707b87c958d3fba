#include "runner/trace/trace.h"

#include "base/files.h"
#include "base/text.h"
#include "runner/trace/program.h"
#include "runner/trace/special.h"

#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum {
    LONGEST_WAIT_NS = 30 * 1000 * 1000,
    WAIT_STEP_NS = 500 * 1000
};

void trace_give_up(struct trace *trace, enum reason reason, const char *format, ...)
{
    if (trace->uncached)
        return;
    trace->uncached = true;
    trace->reason = reason;
    va_list args;
    va_start(args, format);
    vsnprintf(trace->detail, sizeof trace->detail, format, args);
    va_end(args);
}

struct seen *trace_find(const struct trace *trace, const char *path)
{
    struct seen *seen;
    HASH_FIND_STR(trace->seen, path, seen);
    return seen;
}

static struct seen *first_look(struct trace *trace, const char *path)
{
    struct seen *seen = arena_alloc(trace->arena, sizeof *seen);
    if (!seen)
        return NULL;
    seen->path = arena_strdup(trace->arena, path);
    seen->target = seen->self = file_stat(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW);
    if (seen->self.type == FILE_TYPE_LINK) {
        char text[PATH_MAX];
        ssize_t size = readlink(path, text, sizeof text);
        seen->link = arena_strndup(trace->arena, text, size < 0 ? 0 : size);
        seen->target = file_stat(AT_FDCWD, path, 0);
    }
    HASH_ADD_KEYPTR(hh, trace->seen, seen->path, strlen(seen->path), seen);
    trace->arena->failed |= !seen->hh.tbl;
    return seen;
}

/* Makes sure that a change to the file from now on will be noticed when the build ends. */
static void pin_content(struct trace *trace, struct seen *seen)
{
    int64_t waited = 0;
    for (int64_t youth; (youth = racy_window_ns(&seen->target)); waited += WAIT_STEP_NS) {
        if (youth + waited > LONGEST_WAIT_NS) {
            struct stamp_digest learned;
            bool lasting;
            int fd = open_to_hash(seen->path);
            if (fd >= 0 && (seen->hashed = hash_with_stamp(fd, &learned, &lasting)))
                seen->digest = learned.digest;
            close_fd(&fd);
            return;
        }
        nanosleep(&(struct timespec){.tv_nsec = WAIT_STEP_NS}, NULL);
    }
    if (waited) {
        struct file_info now = file_stat(AT_FDCWD, seen->path, 0);
        if (!same_stamp(&now, &seen->target))
            trace_give_up(trace, REASON_INPUT_CHANGED, "%s changed during the build", seen->path);
    }
}

/* Whether a relative path climbs out of the folder that it starts in. */
static bool climbs_out(const char *path)
{
    for (int depth = 0; *path;) {
        size_t size = strcspn(path, "/");
        depth += size == 2 && starts_with(path, "..") ? -1 : 1;
        if (depth < 0)
            return true;
        path += size + (path[size] == '/');
    }
    return false;
}

static void observe_work(struct trace *trace, const char *path, const char *rest, unsigned uses)
{
    if (climbs_out(rest) && file_stat(AT_FDCWD, path, 0).type == FILE_TYPE_REGULAR)
        trace_give_up(trace, REASON_SPECIAL_FILE, "the build reached out of its folder, to %s",
                      rest);
    else if (uses & USE_REMOVE && trace->on_temporary)
        trace->on_temporary(trace->data, path);
}

void trace_observe(struct trace *trace, const char *path, bool relative, unsigned uses)
{
    const char *rest = path_below(path, trace->work);
    if (rest) {
        observe_work(trace, path, rest, uses);
        return;
    }
    if (special_observe(trace, path, uses))
        return;
    struct seen *seen = trace_find(trace, path);
    if (!seen && !(seen = first_look(trace, path)))
        return;
    *(relative ? &seen->relative : &seen->absolute) = true;
    if (seen->uses & (USE_CREATE | USE_REMOVE))
        uses &= USES_CHANGING;
    unsigned before = seen->uses, added = uses & ~before;
    seen->uses |= uses;

    if (added & USES_CONTENT && seen->target.type == FILE_TYPE_SPECIAL)
        trace_give_up(trace, REASON_SPECIAL_FILE, "the build read %s, which is no plain file",
                      path);
    if (added & USES_CONTENT && !(before & USES_CONTENT) && seen->target.type == FILE_TYPE_REGULAR)
        pin_content(trace, seen);
    if (added & USE_LIST && seen->target.type == FILE_TYPE_FOLDER)
        seen->hashed = hash_listing(path, &seen->digest);
    if (added & USE_EXEC && seen->target.type == FILE_TYPE_REGULAR)
        program_observe(trace, seen);
}
