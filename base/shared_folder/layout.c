#include "base/shared_folder/layout.h"

#include "base/digest.h"
#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

#define DIGITS "0123456789"
#define HEX_DIGITS DIGITS "abcdef"
#define WORD_LETTERS DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_"

enum {
    DIGEST_DIGITS = 2 * DIGEST_SIZE,
    MOST_PIECE_DIGITS = 9
};

/* The parts of a name that starts with AUDIENCE.DIGEST.SUFFIX. */
struct name_parts {
    const char *digest, *suffix, *rest;
};

static bool split_name(const char *name, struct name_parts *parts)
{
    size_t audience = strspn(name, WORD_LETTERS);
    if (!audience || name[audience] != '.')
        return false;
    parts->digest = name + audience + 1;
    if (strspn(parts->digest, HEX_DIGITS) != DIGEST_DIGITS || parts->digest[DIGEST_DIGITS] != '.')
        return false;
    parts->suffix = parts->digest + DIGEST_DIGITS + 1;
    parts->rest = parts->suffix + strspn(parts->suffix, WORD_LETTERS);
    return parts->rest > parts->suffix;
}

bool object_file_of(const char *object, struct object_file *file)
{
    struct name_parts parts;
    if (!split_name(object, &parts) || *parts.rest)
        return false;
    size_t digits = strspn(parts.suffix, DIGITS);
    *file = (struct object_file){.shard = {parts.digest[0], parts.digest[1]},
                                 .joined = !parts.suffix[digits] && digits <= MOST_PIECE_DIGITS};
    if (file->joined)
        file->piece = (uint32_t)strtoul(parts.suffix, NULL, 10);
    int size = snprintf(file->name, sizeof file->name, "%.*s%s", (int)(parts.suffix - object),
                        object, file->joined ? "outputs" : parts.suffix);
    return size < (int)sizeof file->name;
}

enum shared_file_kind shared_file_kind_of(const char *shard, const char *name)
{
    struct name_parts parts;
    if (!split_name(name, &parts) || !starts_with(parts.digest, shard))
        return SHARED_FILE_FOREIGN;
    if (!*parts.rest)
        return strcmp(parts.suffix, "withdrawn") ? SHARED_FILE_OBJECT : SHARED_FILE_KEPT;
    return ends_with(parts.rest, PART_SUFFIX) ? SHARED_FILE_PART : SHARED_FILE_FOREIGN;
}
