#include "runner/manifest/effects.h"

#include "base/files.h"
#include "base/text.h"
#include "runner/trace/changes.h"

#include <fcntl.h>
#include <sys/stat.h>

static bool is_command(const struct build *build)
{
    return build->request->kind == WIRE__KIND__KIND_COMMAND;
}

/* Whether a command does the same to the path only if it finds the path as the build did. */
static bool depends_on_state(const struct build *build, const struct traced_path *traced)
{
    const struct changed_file *file = traced->changed;
    if (!file) /* the folder is missing, so the change failed */
        return !traced->ignored_log;
    bool opaque = request_fact(build->request, FACT_OPAQUE) || !file->by_toolchain;
    /* A temporary file: with another in its place, mkstemp() picks a new name. */
    if (file_stat(AT_FDCWD, traced->path, AT_SYMLINK_NOFOLLOW).type == FILE_TYPE_ABSENT)
        return !(file->first_exclusive && file->by_toolchain);
    if (file->needs_state || traced->asked_by_other)
        return true;
    if (!opaque)
        return false;
    if (traced->uses & (USES_FOLLOWING | USE_NOFOLLOW))
        return true;
    /* unlink(1) fails on a missing file, and `chmod +x` starts from the old mode. */
    return file->changes & CHANGE_REMOVES || (file->rewrote && file->changes & CHANGE_SETS_MODE);
}

void effects_separate(struct build *build)
{
    bool opaque = request_fact(build->request, FACT_OPAQUE);
    struct strings written = {0}, names = {0};
    EACH_TRACED_PATH (&build->trace, traced) {
        if (!(traced->uses & USES_CHANGING) || traced_path_is_read(traced))
            continue;
        if (traced->target.type == FILE_TYPE_FOLDER) {
            traced->uses |= is_command(build) ? USE_PROBE : 0;
            continue;
        }
        strings_add(&build->arena, &written, path_with_real_folder(&build->arena, traced->path));
        strings_add(&build->arena, &names, path_name(traced->path));
        traced->dropped = !is_command(build) || !depends_on_state(build, traced);
        if (!traced->dropped)
            traced->uses |= USE_NOFOLLOW;
    }
    /* The build may have probed the same files by another path. */
    EACH_TRACED_PATH (&build->trace, traced)
        if (!(traced->uses & USES_CHANGING) &&
            strings_contain(names.items, names.count, path_name(traced->path)) &&
            strings_contain(written.items, written.count,
                            path_with_real_folder(&build->arena, traced->path)))
            traced->dropped = !traced_path_is_read(traced);
    /* A compiler only asks whether a file is there. Another program may depend on the file's size.
     */
    EACH_TRACED_PATH (&build->trace, traced)
        if ((opaque || build->wrapper) && traced->uses & (USE_PROBE | USE_NOFOLLOW) &&
            !(traced->uses & USES_CHANGING) && traced->target.type == FILE_TYPE_REGULAR)
            traced->uses |= USE_READ;
}

/* Describes a change to a file that is there now, if a hit could not repeat the change. */
static const char *effect_on_file(const struct traced_path *traced, const struct stat *now)
{
    const struct changed_file *file = traced->changed;
    if (!S_ISREG(now->st_mode))
        return "wrote to a link or a device,";
    if (file->unrepeatable || now->st_mode & (S_ISUID | S_ISGID | S_ISVTX))
        return "changed the attributes of";
    if (!file->made) {
        struct file_info info = file_stat(AT_FDCWD, traced->path, 0);
        bool changed = file->changes & (CHANGE_SETS_MODE | CHANGE_SETS_TIMES | CHANGE_RESIZES) ||
                       file->name->modified || !same_stamp(&info, &traced->self);
        if (!changed) /* as with a lock file, which is only opened */
            return NULL;
        return file->changes & CHANGE_APPENDS ? "appended to" : "changed in place";
    }
    if (now->st_nlink > 1 && !file->rewrote)
        return "made a hard link to";
    return NULL;
}

static const char *effect_on_folder(const struct traced_path *traced)
{
    if (traced->self.type != FILE_TYPE_FOLDER)
        return "made the folder";
    if (traced->changed->unrepeatable ||
        traced->changed->changes & ~(CHANGE_MAKES_FOLDER | CHANGE_EXCLUSIVE))
        return "changed the folder";
    return NULL;
}

bool effects_leave_output(struct build *build, const struct traced_path *traced)
{
    const struct changed_file *file = traced->changed;
    if (!file)
        return false;
    struct stat now;
    const char *effect = NULL;
    bool exists = !lstat(traced->path, &now);
    if (!exists && file->made)
        trace_mark_uncached(&build->trace, REASON_OUTPUT_CHANGED,
                            "%s is gone: another process removed it, or its folder was moved",
                            traced->path);
    else if (!exists)
        effect = traced->self.type == FILE_TYPE_ABSENT ? NULL : "removed";
    else if (S_ISDIR(now.st_mode))
        effect = effect_on_folder(traced);
    else if (file->changes == (CHANGE_MAKES_FOLDER | CHANGE_EXCLUSIVE)) /* at a link to a folder */
        return false;
    else
        effect = effect_on_file(traced, &now);
    if (effect)
        trace_mark_uncached(&build->trace, REASON_SIDE_EFFECT, "the build %s %s", effect,
                            traced->path);
    return exists && S_ISREG(now.st_mode) && file->made;
}

void effects_verify(struct build *build)
{
    struct trace *trace = &build->trace;
    if (trace->watch.failure)
        trace_mark_uncached(trace, REASON_NO_TRACING, "%s", trace->watch.failure);
    EACH_TRACED_PATH (trace, traced) {
        const struct changed_file *file = traced->changed;
        /* What a module's build leaves outside its work folder is no part of the result. */
        if (trace->uncached || !file || !(is_command(build) || file->read_back))
            continue;
        if (file->made && file_stat(AT_FDCWD, traced->path, 0).type == FILE_TYPE_REGULAR) {
            watch_check_path(&trace->watch, file->name, traced->path);
            watch_check_writers(&trace->watch, file->name);
        }
        const char *doubt = watch_doubt(&trace->watch, file->name);
        if (doubt)
            trace_mark_uncached(trace, REASON_OUTPUT_CHANGED, "%s is in doubt: %s", traced->path,
                                doubt);
    }
    watch_close(&trace->watch);
}
