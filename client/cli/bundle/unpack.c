#include "client/cli/bundle/file.h"

#include "base/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <unistd.h>

static la_ssize_t read_block(struct archive *archive, void *data, const void **block)
{
    (void)archive;
    struct unpacker *unpacker = data;
    unpacker->size -= unpacker->given;
    memmove(unpacker->block, unpacker->block + unpacker->given, unpacker->size);
    unpacker->given = 0;
    while (unpacker->size <= SEAL_SIZE) {
        ssize_t size = TEMP_FAILURE_RETRY(
            read(unpacker->fd, unpacker->block + unpacker->size, TRANSFER_BLOCK));
        if (size < 0)
            unpacker->failure = errno;
        if (size <= 0)
            return size;
        unpacker->size += size;
    }
    unpacker->given = unpacker->size - SEAL_SIZE;
    hasher_bytes(&unpacker->hasher, unpacker->block, unpacker->given);
    *block = unpacker->block;
    return (la_ssize_t)unpacker->given;
}

static bool check_seal(struct unpacker *unpacker, struct error *error)
{
    const void *ignored;
    while (!unpacker->failure && read_block(NULL, unpacker, &ignored) > 0)
        continue;
    errno = unpacker->failure;
    if (errno)
        return fail_errno(error, "read it");
    if (unpacker->size != SEAL_SIZE || memcmp(unpacker->block, SEAL_MARK, SEAL_MARK_SIZE))
        return fail(error, ERR_INVALID,
                    "it is cut short, or is no bundle: it does not end in a bundle's seal");
    struct digest digest = hasher_finish(&unpacker->hasher);
    if (!digest_equal(&digest, unpacker->block + SEAL_MARK_SIZE))
        return fail(error, ERR_INVALID, "it is damaged: its bytes do not match its seal");
    return true;
}

/* The seal tells a file that was cut short from one that was changed, which libarchive cannot. */
static bool fail_to_unpack(struct unpacker *unpacker, struct error *error)
{
    const char *cause = archive_error_string(unpacker->archive);
    if (!check_seal(unpacker, error))
        return false;
    return fail(error, ERR_INVALID, "it is malformed: %s", cause ? cause : "a member ends early");
}

bool unpacker_open(struct unpacker *unpacker, struct error *error)
{
    hasher_start(&unpacker->hasher);
    struct archive *archive = unpacker->archive = archive_read_new();
    if (!archive)
        return fail_memory(error);
    if (archive_read_support_filter_zstd(archive) || archive_read_support_format_tar(archive))
        return fail(error, ERR_SYSTEM, "this system's libarchive lacks zstd");
    if (archive_read_open(archive, unpacker, NULL, read_block, NULL))
        return fail_to_unpack(unpacker, error);
    return true;
}

bool unpacker_next(struct unpacker *unpacker, struct member *member, struct error *error)
{
    struct archive_entry *header;
    int result = archive_read_next_header(unpacker->archive, &header);
    *member = (struct member){0};
    if (result == ARCHIVE_EOF)
        return check_seal(unpacker, error);
    const char *name = result == ARCHIVE_OK ? archive_entry_pathname(header) : NULL;
    if (!name)
        return fail_to_unpack(unpacker, error);
    if (strlen(name) > MAX_MEMBER_NAME || !is_plain_path(name))
        return fail(error, ERR_INVALID, "the path '%.200s' escapes the bundle, or is not plain",
                    name);
    if (archive_entry_filetype(header) != AE_IFREG || archive_entry_hardlink(header))
        return fail(error, ERR_INVALID, "'%s' is not a regular file", name);
    member->size = archive_entry_size(header);
    snprintf(member->name, sizeof member->name, "%s", name);
    return true;
}

bool unpacker_read(struct unpacker *unpacker, void *data, size_t size, struct error *error)
{
    if (archive_read_data(unpacker->archive, data, size) != (la_ssize_t)size)
        return fail_to_unpack(unpacker, error);
    return true;
}

void unpacker_close(struct unpacker *unpacker)
{
    archive_read_free(unpacker->archive);
}
