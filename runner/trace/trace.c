#include "runner/trace/trace.h"

#include "base/files.h"
#include "base/text.h"
#include "runner/trace/changes.h"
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

void trace_mark_uncached(struct trace *trace, enum reason reason, const char *format, ...)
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

void trace_refuse_call(struct trace *trace, enum reason reason, const char *why)
{
    trace_mark_uncached(trace, reason, "the build called %s(), which %s", trace->call, why);
}

struct traced_path *trace_find(const struct trace *trace, const char *path)
{
    struct traced_path *traced;
    HASH_FIND_STR(trace->paths, path, traced);
    return traced;
}

static struct traced_path *add_traced_path(struct trace *trace, const char *path)
{
    struct traced_path *traced = arena_alloc(trace->arena, sizeof *traced);
    if (!traced)
        return NULL;
    traced->path = arena_strdup(trace->arena, path);
    traced->self = file_stat(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW);
    traced->target = traced->self;
    if (traced->self.type == FILE_TYPE_LINK) {
        char text[PATH_MAX];
        ssize_t size = readlink(path, text, sizeof text);
        traced->link = arena_strndup(trace->arena, text, size < 0 ? 0 : size);
        traced->target = file_stat(AT_FDCWD, path, 0);
    }
    HASH_ADD_KEYPTR(hh, trace->paths, traced->path, strlen(traced->path), traced);
    trace->arena->failed |= !traced->hh.tbl;
    return traced;
}

static void hash_now(struct traced_path *traced)
{
    int fd = open_to_hash(traced->path);
    if (fd < 0)
        return;
    struct stamp_digest learned;
    bool lasting;
    traced->hashed = hash_with_stamp(fd, &learned, &lasting);
    if (traced->hashed)
        traced->digest = learned.digest;
    close_fd(&fd);
}

/* Makes sure that a change to the file from now on will be noticed when the build ends. It waits
 * out the file's racy window, or hashes the file if that window is too long. */
static void guard_content(struct trace *trace, struct traced_path *traced)
{
    int64_t waited = 0;
    for (;; waited += WAIT_STEP_NS) {
        int64_t window = racy_window_ns(&traced->target);
        if (!window)
            break;
        if (window + waited > LONGEST_WAIT_NS) {
            hash_now(traced);
            return;
        }
        nanosleep(&(struct timespec){.tv_nsec = WAIT_STEP_NS}, NULL);
    }
    if (waited) {
        struct file_info now = file_stat(AT_FDCWD, traced->path, 0);
        if (!same_stamp(&now, &traced->target))
            trace_mark_uncached(trace, REASON_INPUT_CHANGED, "%s changed during the build",
                                traced->path);
    }
}

/* Whether a relative path leaves, by "..", the folder that it starts in. */
static bool leaves_folder(const char *path)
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

static void observe_work(struct trace *trace, const char *path, const char *subpath, unsigned uses)
{
    if (leaves_folder(subpath) && file_stat(AT_FDCWD, path, 0).type == FILE_TYPE_REGULAR)
        trace_mark_uncached(trace, REASON_SPECIAL_FILE,
                            "the build reached out of its folder, to %s", subpath);
    else if (uses & USE_SET_ATTRIBUTE) /* as gcc -flto=2 does, with `touch -r` */
        trace->marked_temporary = true;
    else if (uses & USE_REMOVE && trace->on_temporary)
        trace->on_temporary(trace->data, path);
}

static void observe_unrecorded(struct trace *trace, const struct traced_path *traced, unsigned uses)
{
    bool own = traced->uses & USE_CREATE;
    bool missing = traced->self.type == FILE_TYPE_ABSENT && !(traced->uses & USES_CHANGING);
    if (uses & USE_SET_ATTRIBUTE)
        trace_mark_uncached(trace, REASON_SIDE_EFFECT,
                            "the build called %s() on %s, which a hit could not repeat",
                            trace->call, traced->path);
    else if (!missing && (!own || uses & USE_FILESYSTEM))
        trace_mark_uncached(trace, REASON_SPECIAL_FILE,
                            "the build called %s() on %s, whose answer cannot be recorded",
                            trace->call, traced->path);
}

static void observe_access(struct traced_path *traced, unsigned uses)
{
    if (traced->target.type == FILE_TYPE_ABSENT)
        return;
    if (uses & USE_MAY_READ && !access(traced->path, R_OK))
        traced->granted |= USE_MAY_READ;
    if (uses & USE_MAY_WRITE && !access(traced->path, W_OK))
        traced->granted |= USE_MAY_WRITE;
    if (uses & USE_MAY_EXECUTE && !access(traced->path, X_OK))
        traced->granted |= USE_MAY_EXECUTE;
}

static void observe_folder(struct trace *trace, struct traced_path *folder, unsigned added)
{
    const unsigned opening = USE_READ | USE_LIST | USE_ENTER;
    if (added & opening && !(folder->uses & ~added & opening)) {
        folder->next_folder = trace->opened_folders;
        trace->opened_folders = folder;
    }
    if (added & USE_READ)
        trace->has_unlisted_folder = true;
    if (added & USE_LIST && trace->opaque) /* find(1) takes each name's type from the listing */
        folder->types = listing_types(trace->arena, folder->path);
}

void trace_observe_folder_links(struct trace *trace)
{
    while (trace->opened_folders) {
        struct traced_path *folder = trace->opened_folders;
        trace->opened_folders = folder->next_folder;
        program_observe_links(trace, folder->path);
    }
}

void trace_observe(struct trace *trace, const char *path, bool relative, unsigned uses)
{
    const char *subpath = path_below(path, trace->work);
    if (subpath) {
        changes_observe(trace, NULL, path, uses);
        observe_work(trace, path, subpath, uses);
        return;
    }
    if (special_observe(trace, path, uses))
        return;
    struct traced_path *traced = trace_find(trace, path);
    if (!traced)
        traced = add_traced_path(trace, path);
    if (!traced)
        return;
    if (relative)
        traced->relative = true;
    else
        traced->absolute = true;
    traced->read_by_absolute |= !relative && uses & USES_CONTENT;
    if (trace->marked_temporary && trace->change & (CHANGE_MOVES_TO | CHANGE_LINKS))
        trace_refuse_call(trace, REASON_SIDE_EFFECT, "may keep a time or an attribute of a file");
    if (uses & USES_UNRECORDED)
        observe_unrecorded(trace, traced, uses);
    uses &= ~USES_UNRECORDED;
    changes_observe(trace, traced, path, uses);
    if (traced->uses & (USE_CREATE | USE_REMOVE))
        uses &= USES_CHANGING;
    unsigned before = traced->uses, added = uses & ~before;
    traced->uses |= uses;

    if (added & USES_CONTENT && traced->target.type == FILE_TYPE_SPECIAL)
        trace_mark_uncached(trace, REASON_SPECIAL_FILE, "the build read %s, which is no plain file",
                            path);
    if (added & USES_CONTENT && !(before & USES_CONTENT) &&
        traced->target.type == FILE_TYPE_REGULAR)
        guard_content(trace, traced);
    if (added & USE_READ && traced->target.type == FILE_TYPE_REGULAR)
        special_observe_content(trace, traced);
    if (added & USES_ACCESS)
        observe_access(traced, added);
    if (traced->target.type == FILE_TYPE_FOLDER)
        observe_folder(trace, traced, added);
    if (added & USE_LIST && traced->target.type == FILE_TYPE_FOLDER)
        traced->hashed = hash_listing(path, &traced->digest);
    if (added & USE_EXEC && traced->target.type == FILE_TYPE_REGULAR)
        program_observe(trace, traced);
}
