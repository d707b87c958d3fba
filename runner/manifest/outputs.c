#include "runner/manifest/outputs.h"

#include "base/files.h"
#include "base/text.h"

#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

/* The path with the links and ".." of its folder resolved. */
static char *resolve_folder(struct arena *arena, const char *path)
{
    char folder[PATH_MAX];
    const char *name = path_name(path);
    if (!realpath(arena_strndup(arena, path, name - path), folder))
        return arena_strdup(arena, path);
    return arena_printf(arena, "%s/%s", folder, name);
}

void outputs_separate(struct build *build)
{
    bool opaque = request_fact(build->request, FACT_OPAQUE);
    struct strings written = {0}, names = {0};
    EACH_TRACED_PATH (&build->trace, traced) {
        if (!(traced->uses & USES_CHANGING) || traced_path_is_read(traced) ||
            traced->target.type == FILE_TYPE_FOLDER)
            continue;
        strings_add(&build->arena, &written, resolve_folder(&build->arena, traced->path));
        strings_add(&build->arena, &names, path_name(traced->path));
        traced->dropped = !opaque || file_stat(AT_FDCWD, traced->path, 0).type == FILE_TYPE_ABSENT;
    }
    /* The build may have probed the same files by another path. */
    EACH_TRACED_PATH (&build->trace, traced)
        if (!(traced->uses & USES_CHANGING) &&
            strings_contain(names.items, names.count, path_name(traced->path)) &&
            strings_contain(written.items, written.count,
                            resolve_folder(&build->arena, traced->path)))
            traced->dropped = !traced_path_is_read(traced);
    /* A compiler only asks whether a file is there. Another program may depend on the file's size.
     */
    EACH_TRACED_PATH (&build->trace, traced)
        if (opaque && traced->uses & (USE_PROBE | USE_NOFOLLOW) &&
            !(traced->uses & USES_CHANGING) && traced->target.type == FILE_TYPE_REGULAR)
            traced->uses |= USE_READ;
}

/* Scans the file for slots or, given a `template`, appends it there as a depfile. */
static bool scan_content(int fd, struct relocation *relocation, struct buf *template)
{
    struct stat status;
    if (fstat(fd, &status))
        return false;
    if (!status.st_size)
        return true;
    char *text = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    if (text == MAP_FAILED)
        return false;
    if (template)
        relocation_template_depfile(relocation, text, status.st_size, template);
    else
        relocation_scan_output(relocation, text, status.st_size);
    return munmap(text, status.st_size) == 0;
}

static bool is_depfile(struct build *build, const char *path)
{
    for (size_t i = 0; i < build->request->n_facts; i++) {
        const Wire__Fact *fact = build->request->facts[i];
        if (strcmp(fact->name, FACT_DEPFILE))
            continue;
        char *named = template_expand(&build->slots, fact->value);
        if (!named)
            continue;
        named = arena_printf(&build->arena, "%s/%s", *named == '/' ? "" : build->cwd, named);
        path_tidy(named);
        if (!strcmp(named, path))
            return true;
    }
    return false;
}

/* Closes `fd`, the depfile at `path`, and returns a file in memory with its template, or -1. */
static int make_depfile_template(int fd, struct relocation *relocation, const char *path,
                                 const char *name, struct error *error)
{
    struct buf text = {0};
    bool ok = scan_content(fd, relocation, &text);
    close_fd(&fd);
    if (ok && !text.failed)
        fd = memory_file(name, text.data, text.size, error);
    else
        error_set_errno(error, "read %s", path);
    buf_free(&text);
    return fd;
}

static bool add_output(struct build *build, struct relocation *relocation, const char *path,
                       char *name, char *template, struct error *error)
{
    Wire__Output *output = arena_alloc(&build->arena, sizeof *output);
    if (!output)
        return fail_memory(error);
    struct stat status;
    int fd = open_to_hash(path);
    if (fd < 0 || fstat(fd, &status)) {
        close_fd(&fd);
        return fail_errno(error, "open %s", path);
    }
    wire__output__init(output);
    output->name = name;
    output->path = template;
    output->mode = status.st_mode & 0777;
    bool ok = true;
    if (is_depfile(build, path)) {
        output->role = WIRE__OUTPUT__ROLE__DEPFILE;
        fd = make_depfile_template(fd, relocation, path, name, error);
    } else if (!request_fact(build->request, FACT_RELOCATE)) {
        if (!scan_content(fd, relocation, NULL))
            ok = fail_errno(error, "read %s", path);
    }
    if (fd < 0)
        return false;
    assert(build->outputs.count < MAX_OUTPUTS);
    build->outputs.fds[build->outputs.count++] = fd;
    ARENA_PUSH(&build->arena, build->product.outputs, build->product.n_outputs, output);
    return ok;
}

static bool collect_module(struct build *build, struct relocation *relocation, struct error *error)
{
    char *name = build->request->name;
    char *path = arena_printf(&build->arena, "%s/out/%s", build->work, name);
    struct file_info info = file_stat(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW);
    if (info.type == FILE_TYPE_REGULAR && info.size)
        return add_output(build, relocation, path, name, "", error);
    return fail(error, ERR_COMPILE, "the compiler exited with status 0, but wrote no output");
}

/* Describes a change to the path that a hit could not repeat, or returns NULL. */
static const char *side_effect(const struct traced_path *traced, const struct file_info *now,
                               bool opaque)
{
    bool existed = traced->self.type != FILE_TYPE_ABSENT;
    if (now->type == FILE_TYPE_ABSENT)
        return existed && !(traced->uses & USE_CREATE) ? "removed" : NULL;
    if (now->type == FILE_TYPE_FOLDER)
        return existed ? NULL : "made the folder";
    if (now->type != FILE_TYPE_REGULAR)
        return "wrote to a link or a device,";
    if (traced->uses & USE_CREATE || (!existed && traced->uses & USE_UPDATE))
        return NULL;
    /* Around a known compiler, a file that is only appended to is a wrapper's log. */
    if (same_stamp(now, &traced->self) || (!opaque && !(traced->uses & USE_UPDATE)))
        return NULL;
    return "changed in place";
}

/* The command has succeeded, so a failure here only keeps the result from being stored. */
static void collect_written(struct build *build, struct relocation *relocation)
{
    struct arena *arena = &build->arena;
    bool opaque = request_fact(build->request, FACT_OPAQUE);
    EACH_TRACED_PATH (&build->trace, traced) {
        if (!(traced->uses & USES_CHANGING))
            continue;
        struct file_info now = file_stat(AT_FDCWD, traced->path, AT_SYMLINK_NOFOLLOW);
        const char *effect = side_effect(traced, &now, opaque);
        if (effect)
            trace_mark_uncached(&build->trace, REASON_SIDE_EFFECT, "the build %s %s", effect,
                                traced->path);
        bool made = traced->uses & USE_CREATE ||
                    (traced->uses & USE_UPDATE && traced->self.type == FILE_TYPE_ABSENT);
        if (now.type != FILE_TYPE_REGULAR || !made)
            continue;
        if (build->outputs.count == MAX_OUTPUTS)
            trace_mark_uncached(&build->trace, REASON_TOO_LARGE, "the build wrote over %d files",
                                MAX_OUTPUTS);
        if (build->trace.uncached)
            break;
        char *template = relocation_template(relocation, traced->path);
        if (traced->relative) {
            struct buf text = {0};
            const char *subpath = path_below(traced->path, build->cwd);
            template_quote(&text, subpath, strlen(subpath));
            template = arena_strdup(arena, buf_text(&text));
            arena->failed |= text.failed;
            buf_free(&text);
        }
        char *name =
            arena_printf(arena, "%zu-%.200s", build->outputs.count, path_name(traced->path));
        struct error error;
        if (!add_output(build, relocation, traced->path, name, template, &error))
            trace_mark_uncached(&build->trace, REASON_STORE_FAILED, "%s", error.message);
    }
}

bool outputs_collect(struct build *build, struct relocation *relocation, struct error *error)
{
    if (build->request->kind == WIRE__KIND__KIND_MODULE)
        return collect_module(build, relocation, error);
    if (build->printed.relay_errno) { /* the command could not notice, so the runner fails for it */
        error_set(error, ERR_COMPILE, "write to standard output: %s",
                  strerror(build->printed.relay_errno));
        fprintf(stderr, "kerncache: %s\n", error->message);
        return false;
    }
    collect_written(build, relocation);
    return true;
}
