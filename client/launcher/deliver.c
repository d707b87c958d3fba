#include "client/launcher/deliver.h"

#include "base/files.h"
#include "base/host.h"
#include "base/staged_file.h"
#include "base/text.h"
#include "client/lib/check/placement.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

struct output_file {
    const Wire__Output *output;
    const char *path;
    struct placement placement;
    int from;
    int old;                   /* with PLACEMENT_REWRITE: the file at `path`, open for writing */
    struct staged_file staged; /* otherwise */
};

static bool copy_depfile(struct slots *slots, int from, int to, struct error *error)
{
    struct buf template = {0}, text = {0};
    if (lseek(from, 0, SEEK_SET))
        return fail_errno(error, "seek");
    bool ok = read_all(from, SIZE_MAX / 2, &template, error);
    if (ok && !template_expand_to(&text, slots, buf_text(&template), template.size, quote_for_make))
        ok = fail(error, ERR_PROTOCOL, "it names a folder that this caller lacks");
    if (ok && !write_all(to, text.data, text.size))
        ok = fail_errno(error, "write");
    buf_free(&template);
    buf_free(&text);
    return ok;
}

static bool copy_output(struct slots *slots, const struct output_file *target, int to,
                        struct error *error)
{
    if (target->output->role == WIRE__OUTPUT__ROLE__DEPFILE)
        return copy_depfile(slots, target->from, to, error);
    if (!copy_bytes(target->from, to))
        return fail_errno(error, "write");
    return true;
}

/* Does all that can be done without a change to the file at the output's path. */
static bool prepare(struct slots *slots, struct output_file *target, struct error *error)
{
    struct placement placement = target->placement;
    if (placement.way == PLACEMENT_REFUSED || placement.way == PLACEMENT_UNSEEN)
        return fail(error, ERR_DENIED, "it is not a plain file that can be written");
    if (placement.way == PLACEMENT_REWRITE) {
        target->old = open(target->path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (target->old < 0)
            return fail_errno(error, "open");
        return true;
    }
    mode_t widest = target->output->mode & 0100 ? 0777 : 0666;
    if (!staged_file_open(&target->staged, target->path,
                          placement.by_umask ? widest : placement.mode))
        return fail_errno(error, "create");
    if (!copy_output(slots, target, target->staged.fd, error))
        return false;
    if (placement.mode & own_umask() && fchmod(target->staged.fd, placement.mode))
        return fail_errno(error, "chmod");
    if (!staged_file_close(&target->staged))
        return fail_errno(error, "write");
    return true;
}

/* The file is cut to its size last. So where several ranks deliver the same bytes to one path, a
 * rank that has finished never reads a part of them. */
static bool rewrite(struct slots *slots, struct output_file *target, struct error *error)
{
    if (!copy_output(slots, target, target->old, error))
        return false;
    bool is_depfile = target->output->role == WIRE__OUTPUT__ROLE__DEPFILE;
    off_t size = is_depfile ? lseek(target->old, 0, SEEK_CUR) : (off_t)target->output->size;
    struct stat status;
    if (ftruncate(target->old, size) || fstat(target->old, &status))
        return fail_errno(error, "write");
    if ((status.st_mode & 0777) != target->placement.mode &&
        fchmod(target->old, target->placement.mode))
        return fail_errno(error, "chmod");
    int fd = target->old;
    target->old = -1;
    if (close(fd))
        return fail_errno(error, "write");
    return true;
}

/* `touch` keeps a staged file from being older than one that was rewritten before it. */
static bool commit(struct slots *slots, struct output_file *target, bool touch, struct error *error)
{
    struct staged_file *file = &target->staged;
    if (target->placement.way == PLACEMENT_REWRITE)
        return rewrite(slots, target, error);
    if (touch && utimensat(AT_FDCWD, file->temporary, NULL, 0))
        return fail_errno(error, "set the time");
    /* No compiler waits for its output to reach the disk, so the launcher does not either. */
    bool replaces = target->placement.way == PLACEMENT_REPLACE;
    if (!(replaces ? staged_file_commit_unflushed(file) : staged_file_commit(file)))
        return fail_errno(error, "write");
    return true;
}

static bool deliver_all(struct plan *plan, kc_result *result, struct output_file *targets,
                        struct error *error)
{
    struct slots slots = {
        .arena = &plan->arena, .values = plan->context.slots, .count = plan->context.n_slots};
    size_t count = result->product->n_outputs;
    for (size_t i = 0; i < count; i++) {
        struct output_file *target = &targets[i];
        const Wire__Output *output = target->output;
        target->path = template_expand(&slots, output->path);
        if (!target->path || output->role > WIRE__OUTPUT__ROLE__DEPFILE)
            return fail(error, ERR_PROTOCOL, "the output %s cannot be placed here", output->name);
        target->placement = placement_choose(plan, result->product, output, target->path);
        target->from = result_open(result, i);
        if (target->from < 0)
            return fail(error, result->error.code, "%s", result->error.message);
        if (!prepare(&slots, target, error))
            return fail_within(error, "%s", target->path);
    }
    bool rewrote = false;
    for (size_t i = 0; i < count; i++) {
        if (!commit(&slots, &targets[i], rewrote, error))
            return fail_within(error, "%s", targets[i].path);
        rewrote |= targets[i].placement.way == PLACEMENT_REWRITE;
    }
    return true;
}

bool deliver_files(struct plan *plan, kc_result *result, struct error *error)
{
    size_t count = result->product->n_outputs;
    struct output_file *targets = arena_array(&plan->arena, count + 1, sizeof *targets);
    if (!targets)
        return fail_memory(error);
    for (size_t i = 0; i < count; i++)
        targets[i] = (struct output_file){
            .output = result->product->outputs[i], .from = -1, .old = -1, .staged.fd = -1};
    bool ok = deliver_all(plan, result, targets, error);
    for (size_t i = 0; i < count; i++) {
        close_fd(&targets[i].from);
        close_fd(&targets[i].old);
        staged_file_discard(&targets[i].staged);
    }
    return ok;
}

bool deliver_messages(const kc_result *result, struct error *error)
{
    bytes_t printed = result->product->printed, diagnostics = result->product->diagnostics;
    write_all(STDERR_FILENO, diagnostics.data,
              diagnostics.len); /* a compiler ignores a failure here too */
    if (!write_all(STDOUT_FILENO, printed.data, printed.len))
        return fail_errno(error, "write to standard output");
    return true;
}
