#include "runner/manifest/outputs.h"

#include "base/files.h"
#include "base/host.h"
#include "base/text.h"
#include "runner/manifest/effects.h"
#include "runner/trace/changes.h"
#include "toolchain/named_outputs.h"

#include <assert.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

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

/* For a JIT's module, hidden_paths.h finds the paths that are more than a message. */
static bool may_show_paths(struct build *build, const char *path)
{
    if (request_fact(build->request, FACT_RELOCATE))
        return true;
    if (!build_is_generated(build))
        return false;
    const Wire__Command *command = build->request->commands[0];
    const char *named = named_outputs_read(command->argv + 1, command->n_argv - 1).output;
    named = named ? template_expand(&build->slots, named) : NULL;
    return named && !strcmp(path, path_absolute(&build->arena, build->cwd, named));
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

/* Counts a file towards max-output-size, before anything reads it. */
static bool fits(struct build *build, const char *path, uint64_t size, uint64_t *total)
{
    uint64_t limit = build->run->max_output_size;
    if (limit && size > limit - *total) {
        trace_mark_uncached(&build->trace, REASON_TOO_LARGE,
                            "%s takes the outputs past max-output-size", path_name(path));
        return false;
    }
    *total += size;
    return true;
}

/* The build wrote the output at `path`. `copy` has its content, where no other process writes. */
static bool add_output(struct build *build, struct relocation *relocation, const char *path,
                       const char *copy, char *name, char *template, struct error *error)
{
    Wire__Output *output = arena_alloc(&build->arena, sizeof *output);
    if (!output)
        return fail_memory(error);
    struct stat status;
    int fd = open_to_hash(copy);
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
    } else if (!build->trace.uncached && !may_show_paths(build, path)) {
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

static bool add_module_file(struct build *build, struct relocation *relocation, char *name,
                            uint64_t *total, struct error *error)
{
    char *path = arena_printf(&build->arena, "%s/out/%s", build->work, name);
    struct file_info info = file_stat(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW);
    if (info.type != FILE_TYPE_REGULAR || build->outputs.count == MAX_OUTPUTS)
        return fail(error, ERR_COMPILE, "the compiler left %s, which cannot be an output", name);
    fits(build, path, info.size, total);
    return add_output(build, relocation, path, path, name, "", error);
}

static int is_shown(const struct dirent *item)
{
    return item->d_name[0] != '.';
}

/* For FACT_OUTPUTS. A hit could not repeat a write to a file of the caller's, such as a report. */
static bool collect_folder(struct build *build, struct relocation *relocation, struct error *error)
{
    EACH_TRACED_PATH (&build->trace, traced)
        if (traced->uses & USES_CHANGING && !traced->ignored_log)
            trace_mark_uncached(&build->trace, REASON_SIDE_EFFECT, "the build wrote %s",
                                traced->path);
    char *folder = arena_printf(&build->arena, "%s/out", build->work);
    struct dirent **items;
    int count = scandir(folder, &items, is_shown, alphasort);
    if (count < 0)
        return fail_errno(error, "list %s", folder);
    uint64_t total = 0;
    bool ok = true;
    for (int i = 0; i < count; i++) {
        char *name = arena_strdup(&build->arena, items[i]->d_name);
        if (ok)
            ok = add_module_file(build, relocation, name, &total, error);
        free(items[i]);
    }
    free(items);
    return ok;
}

static bool collect_module(struct build *build, struct relocation *relocation, struct error *error)
{
    char *name = build->request->name;
    char *path = arena_printf(&build->arena, "%s/out/%s", build->work, name);
    struct file_info info = file_stat(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW);
    if (info.type != FILE_TYPE_REGULAR || !info.size)
        return fail(error, ERR_COMPILE, "the compiler exited with status 0, but wrote no output");
    uint64_t total = 0;
    return add_module_file(build, relocation, name, &total, error);
}

/* Separates the mode that the command chose from what the umask, a default ACL or an older file
 * gave. */
static void describe_mode(const struct traced_path *traced, mode_t mode, Wire__Output *output)
{
    const struct changed_file *file = traced->changed;
    bool changed = file->changes & CHANGE_SETS_MODE || (file->rewrote && mode != file->first_mode);
    bool kept = file->rewrote && !changed;
    mode_t usual = (mode & 0100 && !kept ? 0777 : 0666) & ~own_umask();
    if (kept || file->by_toolchain)
        output->own_mode = false;
    else if (changed)
        output->own_mode = true;
    else
        output->own_mode = mode & 0100 || (mode != usual && !inherits_acl(traced->path));
    output->mode = output->own_mode ? mode : usual;
    output->first_mode = file->rewrote ? file->first_mode : mode;
}

static char *template_of(struct build *build, struct relocation *relocation,
                         const struct traced_path *traced)
{
    char *template = relocation_template(relocation, traced->path);
    if (!traced->relative)
        return template;
    struct buf text = {0};
    const char *subpath = path_below(traced->path, build->cwd);
    template_quote(&text, subpath, strlen(subpath));
    template = arena_strdup(&build->arena, buf_text(&text));
    build->arena.failed |= text.failed;
    buf_free(&text);
    return template;
}

struct left_file {
    const struct traced_path *traced;
    struct stat status;
};

/* The daemon reads an output later, when anyone may have changed it. So the daemon gets a copy, for
 * which effects_verify() vouches. */
static bool add_left_file(struct build *build, struct relocation *relocation,
                          const struct left_file *file, struct error *error)
{
    const struct traced_path *traced = file->traced;
    size_t index = build->outputs.count;
    char *name = arena_printf(&build->arena, "%zu-%.200s", index, path_name(traced->path));
    char *copy = arena_printf(&build->arena, "%s/output-%zu", build->work, index);
    int fd = open_to_hash(traced->path);
    if (fd < 0)
        return fail_errno(error, "open %s", traced->path);
    bool copied = copy_file(fd, copy, 0600, error);
    close_fd(&fd);
    if (!copied)
        return false;
    char *template = template_of(build, relocation, traced);
    if (!add_output(build, relocation, traced->path, copy, name, template, error))
        return false;
    if (build->arena.failed)
        return fail_memory(error);
    Wire__Output *output = build->product.outputs[index];
    output->way = traced->changed->way;
    describe_mode(traced, file->status.st_mode & 0777, output);
    return true;
}

/* make compares the times of outputs, so a hit writes them in the order of the build. */
static int by_time(const void *first, const void *second)
{
    const struct left_file *a = first, *b = second;
    if (a->status.st_mtim.tv_sec != b->status.st_mtim.tv_sec)
        return a->status.st_mtim.tv_sec < b->status.st_mtim.tv_sec ? -1 : 1;
    if (a->status.st_mtim.tv_nsec != b->status.st_mtim.tv_nsec)
        return a->status.st_mtim.tv_nsec < b->status.st_mtim.tv_nsec ? -1 : 1;
    return (int)a->traced->changed->order - (int)b->traced->changed->order;
}

/* The command has succeeded, so a failure here only keeps the result from being stored. */
static void collect_written(struct build *build, struct relocation *relocation)
{
    struct trace *trace = &build->trace;
    struct left_file files[MAX_OUTPUTS];
    size_t count = 0;
    uint64_t total = 0;
    watch_drain(&trace->watch);
    EACH_TRACED_PATH (trace, traced) {
        if (trace->uncached || !effects_leave_output(build, traced))
            continue;
        struct left_file file = {.traced = traced};
        if (count == MAX_OUTPUTS)
            trace_mark_uncached(trace, REASON_TOO_LARGE, "the build wrote over %d files",
                                MAX_OUTPUTS);
        else if (lstat(traced->path, &file.status))
            trace_mark_uncached(trace, REASON_OUTPUT_CHANGED, "%s is gone", traced->path);
        else if (fits(build, traced->path, file.status.st_size, &total))
            files[count++] = file;
    }
    qsort(files, count, sizeof *files, by_time);
    for (size_t i = 0; i < count && !trace->uncached; i++) {
        struct error error;
        if (!add_left_file(build, relocation, &files[i], &error))
            trace_mark_uncached(trace, REASON_STORE_FAILED, "%s", error.message);
    }
}

bool outputs_collect(struct build *build, struct relocation *relocation, struct error *error)
{
    if (request_fact(build->request, FACT_OUTPUTS))
        return collect_folder(build, relocation, error);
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
