#include "client/cli/bundle/file.h"

#include "base/files.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>

static la_ssize_t write_block(struct archive *archive, void *data, const void *block, size_t size)
{
    struct packer *packer = data;
    if (hasher_write(&packer->hasher, packer->fd, block, size))
        return (la_ssize_t)size;
    archive_set_error(archive, errno, "%s", strerror(errno));
    return -1;
}

static bool succeeded(struct packer *packer, bool ok, struct error *error)
{
    const char *cause = ok ? NULL : archive_error_string(packer->archive);
    if (!ok)
        return fail(error, ERR_SYSTEM, "write the bundle: %s", cause ? cause : "it failed");
    return true;
}

bool packer_open(struct packer *packer, struct error *error)
{
    hasher_start(&packer->hasher);
    struct archive *archive = packer->archive = archive_write_new();
    if (!archive)
        return fail_memory(error);
    /* GNU's format takes long names, and as bytes in no particular encoding. */
    return succeeded(packer,
                     !archive_write_add_filter_zstd(archive) &&
                         !archive_write_set_format_gnutar(archive) &&
                         !archive_write_set_bytes_per_block(archive, 0) &&
                         !archive_write_open(archive, packer, NULL, write_block, NULL),
                     error);
}

bool packer_begin(struct packer *packer, const struct member *member, struct error *error)
{
    struct archive_entry *header = archive_entry_new();
    if (!header)
        return fail_memory(error);
    archive_entry_copy_pathname(header, member->name);
    archive_entry_set_mode(header, AE_IFREG | 0644);
    archive_entry_set_size(header, (la_int64_t)member->size);
    bool ok = !archive_write_header(packer->archive, header);
    archive_entry_free(header);
    return succeeded(packer, ok, error);
}

bool packer_write(struct packer *packer, const void *data, size_t size, struct error *error)
{
    return succeeded(packer, archive_write_data(packer->archive, data, size) == (la_ssize_t)size,
                     error);
}

bool packer_seal(struct packer *packer, struct error *error)
{
    if (!succeeded(packer, !archive_write_close(packer->archive), error))
        return false;
    struct digest digest = hasher_finish(&packer->hasher);
    if (!write_all(packer->fd, SEAL_MARK, SEAL_MARK_SIZE) ||
        !write_all(packer->fd, &digest, sizeof digest))
        return fail_errno(error, "write the bundle");
    return true;
}

void packer_close(struct packer *packer)
{
    archive_write_free(packer->archive);
}
