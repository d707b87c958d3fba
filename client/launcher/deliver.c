#include "client/launcher/deliver.h"

#include "base/files.h"
#include "base/staged_file.h"
#include "base/text.h"
#include "client/launcher/launch.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

struct output_file {
    const Wire__Output *output;
    const char *path;
    bool exists;
    mode_t mode;
};

static bool prepare(const struct plan *plan, struct slots *slots, struct output_file *target,
                    struct error *error)
{
    const Wire__Output *output = target->output;
    const char *path = template_expand(slots, output->path);
    target->path = path;
    if (!path || output->role > WIRE__OUTPUT__ROLE__DEPFILE)
        return fail(error, ERR_PROTOCOL, "the output %s cannot be placed here", output->name);
    /* Whether a command replaces a link or writes through it, only the command knows. */
    struct stat old;
    target->exists = !lstat(path, &old);
    if (target->exists && (!S_ISREG(old.st_mode) || access(path, W_OK)))
        return fail(error, ERR_DENIED, "%s is not a plain file that can be written", path);

    mode_t stored = output->mode & 0777, usual = (stored & 0100 ? 0777 : 0666) & ~own_umask();
    /* Assemblers and linkers make a new file. Others write into the old, which keeps its mode. */
    bool anew = !target->exists || stored & 0100 || ends_with(path, ".o");
    bool own_choice = plan->unknown_program && stored != usual; /* FACT_UMASK is in the key */
    if (own_choice)
        target->mode = stored;
    else
        target->mode = anew ? usual : old.st_mode & 0777;
    return true;
}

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

static bool write_staged(struct slots *slots, int from, const struct output_file *target,
                         struct staged_file *file, struct error *error)
{
    if (target->output->role == WIRE__OUTPUT__ROLE__DEPFILE) {
        if (!copy_depfile(slots, from, file->fd, error))
            return false;
    } else if (!copy_bytes(from, file->fd)) {
        return fail_errno(error, "write");
    }
    if (target->mode & own_umask() && fchmod(file->fd, target->mode))
        return fail_errno(error, "chmod");
    /* No compiler waits for its output to reach the disk, so the launcher does not either. */
    if (!(target->exists ? staged_file_commit_unflushed(file) : staged_file_commit(file)))
        return fail_errno(error, "write");
    return true;
}

static bool put(struct slots *slots, int from, const struct output_file *target,
                struct error *error)
{
    struct staged_file file;
    if (!staged_file_open(&file, target->path, target->mode))
        return fail_errno(error, "create %s", target->path);
    if (write_staged(slots, from, target, &file, error))
        return true;
    staged_file_discard(&file);
    return fail_within(error, "%s", target->path);
}

bool deliver_files(struct plan *plan, kc_result *result, struct error *error)
{
    struct slots slots = {
        .arena = &plan->arena, .values = plan->context.slots, .count = plan->context.n_slots};
    struct output_file targets[MAX_OUTPUTS];
    size_t count = result->product->n_outputs;
    for (size_t i = 0; i < count; i++) {
        targets[i].output = result->product->outputs[i];
        if (!prepare(plan, &slots, &targets[i], error))
            return false;
    }
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        int from = result_open(result, i);
        if (from < 0)
            return fail(error, result->error.code, "%s", result->error.message);
        ok = put(&slots, from, &targets[i], error);
        close_fd(&from);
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
