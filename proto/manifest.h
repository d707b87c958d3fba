/* The manifest's encoding. No I/O. Any thread.
 *
 * A manifest is a list of parts, and a part is a run of rows:
 *
 *     kind (1 byte), flags (1 byte), slot, shared, length (varints), `length` bytes, payload
 *
 * The row's path is the first `shared` bytes of the path before it in this part, then those bytes.
 * The payload is a digest for ROW_FILE and ROW_LISTING; a varint length and as many bytes for the
 * kinds that have a value; else nothing. Rows are sorted, and a part ends after a path with a
 * certain hash. So two builds with one toolchain give mostly the same parts, which are stored once.
 * A reader takes a manifest with a kind or flag that it does not know as not matching.
 *
 * Rows that are marked `condition` lie in Product.conditions instead, as one run. A client of
 * release 0.1 ignores that field, and so still hits. That suits a check which such a client lacks
 * for its own entries too. A row without which it would get a new wrong result is no condition. */
#ifndef PROTO_MANIFEST_H
#define PROTO_MANIFEST_H

#include "base/digest.h"
#include "base/file_info.h"
#include "proto/frame.h"

#include <limits.h>

enum row_kind {
    ROW_TIE,      /* the slot's value is `value`, a template */
    ROW_HOST,     /* the property of the host named by `path` is `value`; see variables.h */
    ROW_SEARCH,   /* a search of PATH for `path` first finds `value`: templates, joined by ':' */
    ROW_ABSENT,   /* `path` does not exist */
    ROW_DENIED,   /* `path` cannot be read */
    ROW_FOLDER,   /* `path` is a folder */
    ROW_PRESENT,  /* `path` is a regular file, which was not read */
    ROW_SPECIAL,  /* `path` is a device, FIFO or socket, which was not opened */
    ROW_LINK,     /* `path` is a link to `value` */
    ROW_FILE,     /* `path` is a regular file with this digest */
    ROW_LISTING,  /* `path` is a folder whose names have this digest */
    ROW_RESOLVED, /* slot_resolution() of the slot is `value` */
    ROW_TWIN,     /* `path` is a header of equal content with the others of this `value` */
    ROW_IDENTITY, /* identities_sum() for `path` is `value` */
    ROW_ACCESS,   /* access() on `path` answers as `value` says: "+r-w" is readable, not writable */
    ROW_TYPES,    /* listing_types() of the folder `path` is `value` */
    ROW_KINDS
};

enum row_flag {
    ROW_NOFOLLOW = 1, /* the row describes the path itself, not a link's target */
    ROW_EXECUTABLE = 2,
    ROW_REAL = 4, /* ROW_TIE: `value` is the slot's real path */
    ROW_FLAGS = 7
};

struct row {
    enum row_kind kind;
    unsigned flags;
    size_t slot;
    const char *path; /* below the slot; absolute with SLOT_NONE */
    const char *value;
    const uint8_t *digest;
    bool condition; /* never with ROW_FILE, whose rows a Candidate's stamps count */
};

/* Sorts the rows, drops repeats, and sets the product's manifest, in the arena. */
void manifest_encode(struct arena *arena, struct row *rows, size_t count, Wire__Product *product);

/* Equal for two products with the same rows. */
struct digest manifest_digest(const Wire__Product *product);

/* A file's size, and its time if `with_time`, as clang keeps them in a precompiled header. */
char *file_time_text(struct arena *arena, const struct file_info *info, bool with_time);

struct manifest_reader {
    const bytes_t *part, *parts_end;
    const bytes_t *conditions; /* NULL once the reader has reached them */
    const uint8_t *at, *end;
    size_t path_size;
    bool malformed;
    char path[PATH_MAX], value[PATH_MAX];
};

void manifest_open(struct manifest_reader *reader, const Wire__Product *product);

/* False at the end, or with `malformed` set. The row's strings last until the next call. */
bool manifest_next(struct manifest_reader *reader, struct row *row);

#endif
