#include "client/cli/launcher/deliver.h"

#include "client/cli/launcher/launch.h"
#include "proto/base/files.h"
#include "proto/base/text.h"
#include "proto/look.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* Whether a command replaces a link or writes through it, only the command knows. */
static bool is_replaceable(const char *path, struct error *error)
{
    enum look_type type = look_at(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW).type;
    return type == LOOK_ABSENT || (type == LOOK_FILE && !access(path, W_OK)) ||
           fail(error, ERR_DENIED, "%s is not a plain file that can be written", path);
}

static mode_t choose_mode(const struct plan *plan, const Wire__Output *output, const char *path)
{
    mode_t usual = (output->mode & 0100 ? 0777 : 0666) & ~own_umask();
    if (plan->unknown_program && (output->mode & 0777) != usual) /* its umask is in the key */
        return output->mode & 0777;
    /* Assemblers and linkers make a new file. Others write into the old, which keeps its mode. */
    struct stat old;
    bool anew = output->mode & 0100 || ends_with(path, ".o");
    return !anew && !stat(path, &old) ? old.st_mode & 0777 : usual;
}

static bool put_depfile(struct slots *slots, int fd, const char *path, mode_t mode,
                        struct error *error)
{
    struct buf template = {0}, text = {0};
    bool ok =
        read_all(fd, SIZE_MAX / 2, &template, error) &&
        (template_expand_to(&text, slots, buf_text(&template), template.size, quote_for_make) ||
         fail(error, ERR_PROTOCOL, "%s names a folder that this caller lacks", path)) &&
        write_file(path, text.data, text.size, mode, error);
    buf_free(&template);
    buf_free(&text);
    return ok;
}

static bool put_output(struct plan *plan, struct slots *slots, kc_result *result, size_t index,
                       const char *path, struct error *error)
{
    const Wire__Output *output = result->product->outputs[index];
    int fd = result_open(result, index);
    if (fd < 0) {
        *error = result->error;
        return false;
    }
    mode_t mode = choose_mode(plan, output, path);
    bool ok = output->role == WIRE__OUTPUT__ROLE__DEPFILE
                  ? (!lseek(fd, 0, SEEK_SET) || fail_errno(error, "read %s", output->name)) &&
                        put_depfile(slots, fd, path, mode, error)
                  : copy_file(fd, path, mode, error);
    close_fd(&fd);
    return ok && (!(mode & own_umask()) || !chmod(path, mode) || fail_errno(error, "%s", path));
}

bool deliver_files(struct plan *plan, kc_result *result, struct error *error)
{
    struct slots slots = {&plan->arena, plan->context.slots, plan->context.n_slots};
    const Wire__Product *product = result->product;
    const char *paths[MAX_OUTPUTS];
    size_t count = product->n_outputs;
    for (size_t i = 0; i < count; i++) {
        const Wire__Output *output = product->outputs[i];
        if (output->role > WIRE__OUTPUT__ROLE__DEPFILE ||
            !(paths[i] = template_expand(&slots, output->path)))
            return fail(error, ERR_PROTOCOL, "the output %s cannot be placed here", output->name);
        if (!is_replaceable(paths[i], error))
            return false;
    }
    for (size_t i = 0; i < count; i++)
        if (!put_output(plan, &slots, result, i, paths[i], error))
            return false;
    return true;
}

bool deliver_messages(const kc_result *result, struct error *error)
{
    bytes_t printed = result->product->printed, diagnostics = result->product->diagnostics;
    write_all(STDERR_FILENO, diagnostics.data, diagnostics.len); /* compilers ignore that too */
    return write_all(STDOUT_FILENO, printed.data, printed.len) ||
           fail_errno(error, "write to standard output");
}
