#include "daemon/store/entry_folder.h"

#include "base/file_info.h"
#include "base/files.h"
#include "daemon/store/scope_folder.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

struct path entry_folder_staging_path(const struct entry *entry)
{
    return cache_dir_path("tmp/entry-%016" PRIx64, entry->id);
}

int entry_folder_create_output(const struct entry *entry, const Wire__Output *output)
{
    char path[PATH_MAX];
    if (!path_format(path, "%s/%s", entry_folder_staging_path(entry).text, output->name))
        return -1;
    return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, output->mode & 0100 ? 0555 : 0444);
}

static bool stage_output(struct entry *entry, Wire__Output *output, int from, uint64_t limit,
                         struct error *error)
{
    struct digest *digest = arena_alloc(&entry->arena, sizeof *digest);
    if (!digest)
        return fail_memory(error);
    struct file_info info = file_stat(from, "", AT_EMPTY_PATH);
    if (info.type != FILE_TYPE_REGULAR)
        return fail(error, ERR_INVALID, "%s is not a regular file", output->name);
    if (info.size > limit)
        return fail(error, ERR_LIMIT, "%s takes the outputs past max-output-size", output->name);
    output->mode &= 0777;
    output->digest = bytes_of(digest, sizeof *digest);
    int to = entry_folder_create_output(entry, output);
    if (to < 0)
        return fail_errno(error, "write %s", output->name);
    if (!digest_fd(from, to, limit, digest, &output->size)) {
        close_fd(&to);
        if (errno == EFBIG && output->size > limit)
            return fail(error, ERR_LIMIT, "%s takes the outputs past max-output-size",
                        output->name);
        return fail_errno(error, "write %s", output->name);
    }
    if (close(to))
        return fail_errno(error, "write %s", output->name);
    return true;
}

bool entry_folder_stage(struct entry *entry, const struct descriptors *outputs, uint64_t limit,
                        struct error *error)
{
    if (!make_folders(cache_dir_path("tmp").text, 0700, error))
        return false;
    if (!make_folders(entry_folder_staging_path(entry).text, 0755, error))
        return false;
    for (size_t i = 0; i < outputs->count; i++) {
        Wire__Output *output = entry->wire->product->outputs[i];
        if (!stage_output(entry, output, outputs->fds[i], limit, error))
            return false;
        limit -= output->size;
    }
    return true;
}

bool entry_folder_commit(const struct entry *entry, struct error *error)
{
    struct path path = cache_dir_entry_path(entry->scope, entry->id);
    if (!scope_folder_prepare(entry->scope, error))
        return false;
    if (rename(entry_folder_staging_path(entry).text, path.text))
        return fail_errno(error, "move to %s", path.text);
    return true;
}

void entry_folder_discard(const struct entry *entry)
{
    struct error ignored; /* the sweep at the next start gets what is left */
    remove_tree(entry_folder_staging_path(entry).text, &ignored);
    remove_tree(cache_dir_entry_path(entry->scope, entry->id).text, &ignored);
}

bool entry_folder_open(const struct entry *entry, struct descriptors *outputs, struct error *error)
{
    const Wire__Product *product = entry->wire->product;
    const char *root = entry->lower_store ? entry->lower_store : cache_dir_root();
    for (outputs->count = 0; outputs->count < product->n_outputs; outputs->count++) {
        char path[PATH_MAX];
        const char *name = product->outputs[outputs->count]->name;
        bool fits =
            path_format(path, "%s/" ENTRY_FOLDER "/%s", root, entry->scope, entry->id, name);
        outputs->fds[outputs->count] = fits ? open_to_hash(path) : -1;
        if (outputs->fds[outputs->count] >= 0)
            continue;
        descriptors_close(outputs);
        if (errno == ENOENT)
            return fail(error, ERR_INVALID, "%s is missing", name);
        return fail_errno(error, "open %s", name);
    }
    return true;
}

bool entry_folder_verify(const struct entry *entry, struct error *error)
{
    struct descriptors outputs;
    bool ok = entry_folder_open(entry, &outputs, error);
    for (size_t i = 0; ok && i < outputs.count; i++) {
        const Wire__Output *output = entry->wire->product->outputs[i];
        struct digest digest;
        uint64_t size;
        bool hashed = digest_fd(outputs.fds[i], -1, output->size, &digest, &size);
        if (!hashed || !digest_equal(&digest, output->digest.data))
            ok = fail(error, ERR_INVALID, "%s was altered", output->name);
    }
    descriptors_close(&outputs);
    return ok;
}
