#include "runner/trace/changes.h"

#include "base/files.h"
#include "base/text.h"
#include "runner/process/process_tree.h"
#include "runner/trace/tracee.h"
#include "toolchain/steps.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* One call's change to one path. */
struct change {
    struct trace *trace;
    struct changed_file *file;
    unsigned bits;
    bool looked; /* the build has asked about the path, and so may act on what is there */
    bool exists;
    struct stat status;
};

unsigned changes_of_open(uint64_t flags)
{
    if (flags & O_PATH || (flags & O_TMPFILE) == O_TMPFILE)
        return 0;
    unsigned bits = (flags & O_ACCMODE) == O_RDONLY ? 0 : CHANGE_OPENS;
    if (flags & O_CREAT)
        bits |= CHANGE_MAY_CREATE | (flags & O_EXCL ? CHANGE_EXCLUSIVE : 0);
    if (flags & O_TRUNC)
        bits |= CHANGE_TRUNCATES;
    if (bits && flags & O_APPEND)
        bits |= CHANGE_APPENDS;
    return bits;
}

/* Whether the user has said that a hit need not append to this file. */
static bool is_ignored_log(struct trace *trace, const char *path)
{
    const char *list = trace->ignored_appends;
    struct strings patterns = strings_split(trace->arena, list ? list : "", ':');
    for (size_t i = 0; i < patterns.count; i++)
        if (!fnmatch(patterns.items[i], path, 0))
            return true;
    return false;
}

static bool caller_is_toolchain(struct trace *trace)
{
    /* During execve() the thread still runs its old program. */
    bool executing = trace->call && starts_with(trace->call, "execve");
    if (trace->known_caller == trace->caller)
        return trace->caller_is_toolchain;
    char link[PATH_MAX], program[PATH_MAX];
    path_format(link, "%d/exe", trace->caller);
    ssize_t size = readlinkat(process_tree_proc_fd(), link, program, sizeof program - 1);
    program[size < 0 ? 0 : size] = '\0';
    trace->known_caller = executing ? 0 : trace->caller;
    trace->caller_is_toolchain = step_is_known(path_name(program));
    return trace->caller_is_toolchain;
}

static struct changed_file *find_file(struct trace *trace, const char *path)
{
    struct watched_name *name = watch_name(&trace->watch, trace->arena, path);
    if (!name)
        return NULL;
    if (name->data)
        return name->data;
    struct changed_file *file = arena_alloc(trace->arena, sizeof *file);
    if (file)
        *file = (struct changed_file){.name = name, .by_toolchain = true};
    name->data = file;
    return file;
}

/* The name is about to lose its file, by a removal or a rename. */
static void note_replacement(struct change *change, bool conditional)
{
    struct changed_file *file = change->file;
    if (file->made && change->exists && S_ISREG(change->status.st_mode))
        watch_check_writers(&change->trace->watch, file->name);
    bool filled = change->exists && change->status.st_size;
    if (!file->reset)
        file->way = conditional && filled ? WIRE__OUTPUT__WAY__REPLACES_FILLED
                                          : WIRE__OUTPUT__WAY__REPLACES_ANY;
    else if (file->way >= WIRE__OUTPUT__WAY__REWRITES_ANY) /* the command does both */
        file->way = WIRE__OUTPUT__WAY__UNSEEN;
    file->reset = true;
    file->rewrote = false;
    file->made = false;
}

static void note_truncation(struct change *change)
{
    struct changed_file *file = change->file;
    file->made = true;
    if (file->reset)
        return;
    file->reset = true;
    file->rewrote = change->exists;
    file->first_mode = change->exists ? change->status.st_mode & 0777 : 0;
    if (!change->looked)
        file->way = WIRE__OUTPUT__WAY__REWRITES_ANY;
    else if (change->exists && change->status.st_size)
        file->way = WIRE__OUTPUT__WAY__REWRITES_FILLED;
    else if (change->exists)
        file->way = WIRE__OUTPUT__WAY__REWRITES_EMPTY;
}

static void note_open(struct change *change)
{
    struct changed_file *file = change->file;
    if (change->exists ? change->bits & CHANGE_EXCLUSIVE : !(change->bits & CHANGE_MAY_CREATE))
        return; /* the call fails */
    if (change->exists && S_ISLNK(change->status.st_mode))
        file->name->doubt = "it was written through a symbolic link";
    if (change->exists && !S_ISREG(change->status.st_mode))
        return;
    if (change->bits & CHANGE_OPENS)
        watch_expect_writer(&change->trace->watch, file->name, change->exists);
    file->name->creations += !change->exists;
    if (change->bits & CHANGE_TRUNCATES || !change->exists)
        note_truncation(change);
}

static bool stat_folder_of(const char *path, struct stat *status)
{
    char folder[PATH_MAX];
    path_format(folder, "%.*s", (int)(path_name(path) - path), path);
    return stat(folder, status) == 0;
}

/* mv tries rename() even onto an existing file with RENAME_NOREPLACE, and across filesystems. */
static bool move_can_succeed(const char *from, const char *to, unsigned bits)
{
    struct stat source, target;
    if (bits & CHANGE_EXCLUSIVE && !lstat(to, &target))
        return false;
    return stat_folder_of(from, &source) && stat_folder_of(to, &target) &&
           source.st_dev == target.st_dev;
}

/* `to` is NULL for a rename into the work folder. */
static void note_move(struct trace *trace, struct change *to, const char *path, unsigned bits)
{
    struct change from = {.trace = trace, .file = trace->move_source};
    const char *source = trace->move_path;
    trace->move_path = NULL;
    from.exists = source && !lstat(source, &from.status);
    if (!from.exists || !move_can_succeed(source, path, bits))
        return;
    if (from.file) {
        note_replacement(&from, false);
        from.file->name->removals++;
    }
    if (!to)
        return;
    note_replacement(to, false);
    to->file->name->arrivals++;
    to->file->made = true;
    if (from.file) {
        to->file->changes |= from.file->changes & (CHANGE_LINKS | CHANGE_SETS_MODE);
        to->file->by_toolchain &= from.file->by_toolchain;
        to->file->unrepeatable |= from.file->unrepeatable;
    }
}

static void note_change(struct change *change, const char *path)
{
    struct changed_file *file = change->file;
    struct watched_name *name = file->name;
    unsigned bits = change->bits;
    const unsigned overwrites = CHANGE_MAY_CREATE | CHANGE_TRUNCATES;
    bool unconditional =
        (bits & overwrites) == overwrites || bits & (CHANGE_REMOVES | CHANGE_MOVES_TO);
    if (!file->reset && (!unconditional || bits & CHANGE_EXCLUSIVE))
        file->needs_state = true;
    if (!file->changes)
        file->first_exclusive = bits & CHANGE_EXCLUSIVE;
    file->changes |= bits;
    file->unrepeatable |= !bits;
    file->by_toolchain &= caller_is_toolchain(change->trace);
    file->order = ++change->trace->change_count;
    name->sets_mode |= (bits & CHANGE_SETS_MODE) != 0;
    name->sets_times |= bits & CHANGE_SETS_TIMES && !name->writers;
    name->resizes |= bits & CHANGE_RESIZES && !name->writers;

    if (bits & (CHANGE_OPENS | CHANGE_MAY_CREATE)) {
        note_open(change);
    } else if (bits & CHANGE_REMOVES) {
        note_replacement(change, change->looked);
        if (change->exists) /* remove(3) tries unlink() on a folder, and then rmdir() */
            name->removals = 1;
    } else if (bits & CHANGE_MOVES_TO) {
        note_move(change->trace, change, path, bits);
    } else if (bits & (CHANGE_LINKS | CHANGE_MAKES_FOLDER) && !change->exists) {
        name->creations++;
        file->reset = true;
        file->made = true;
    }
}

/* lld opens an old output and at once removes it, so that another thread's close() frees its
 * blocks. It reads nothing from that file. */
static void follow_old_output(struct trace *trace, struct traced_path *traced, unsigned uses)
{
    static const char *const linkers[] = {"lld", "lld-*", "ld.lld", NULL};
    if (uses == USE_REMOVE && traced == trace->just_opened && tracee_runs(trace->caller, linkers))
        traced->uses &= ~USE_READ;
    if (uses & (USES_CONTENT | USES_CHANGING))
        trace->just_opened = uses == USE_READ && !(traced->uses & USE_READ) ? traced : NULL;
}

void changes_observe(struct trace *trace, struct traced_path *traced, const char *path,
                     unsigned uses)
{
    if (trace->uncached)
        return;
    watch_drain(&trace->watch);
    if (uses & USE_EXEC)
        trace->known_caller = 0;
    if (traced)
        follow_old_output(trace, traced, uses);
    if (traced && !traced->changed && uses & (USE_PROBE | USE_NOFOLLOW | USE_READ))
        traced->asked_by_other |= !caller_is_toolchain(trace);
    if (traced && traced->changed && uses & USES_CONTENT &&
        (traced->changed->made || traced->changed->name->doubt)) {
        traced->changed->read_back = true;
        watch_check_path(&trace->watch, traced->changed->name, path);
    }
    if (!(uses & USES_CHANGING))
        return;
    struct change change = {.trace = trace, .bits = trace->change};
    change.bits |=
        (uses & USE_MODE ? CHANGE_SETS_MODE : 0) | (uses & USE_TOUCH ? CHANGE_SETS_TIMES : 0);
    if (traced && !traced->changed && change.bits & CHANGE_APPENDS &&
        !(change.bits & CHANGE_TRUNCATES) && is_ignored_log(trace, path)) {
        traced->ignored_log = true;
        return;
    }
    if (traced)
        change.file = find_file(trace, path);
    if (change.bits & CHANGE_MOVES_FROM) {
        trace->move_source = change.file;
        trace->move_path = arena_strdup(trace->arena, path);
    }
    if (!change.file) {
        if (change.bits & CHANGE_MOVES_TO)
            note_move(trace, NULL, path, change.bits);
        return;
    }
    if (traced->changed && traced->changed != change.file && traced->changed->made)
        change.file->name->doubt = "another process moved its folder";
    traced->changed = change.file;
    change.looked = traced->uses & (USES_FOLLOWING | USE_NOFOLLOW);
    change.exists = !lstat(path, &change.status);
    note_change(&change, path);
}
