/* A bundle as a file: a tar in zstd, then a seal with the digest of all bytes before it. The seal
 * is a skippable frame, which other programs pass over. Neither side seeks. One thread. */
#ifndef CLIENT_CLI_BUNDLE_FILE_H
#define CLIENT_CLI_BUNDLE_FILE_H

#include "proto/bundle_stream.h"

/* The frame's magic number and size, then a mark of our own. The digest follows. */
#define SEAL_MARK "\x5b\x2a\x4d\x18\x30\0\0\0kerncache-seal-1"

enum {
    SEAL_MARK_SIZE = sizeof SEAL_MARK - 1,
    SEAL_SIZE = SEAL_MARK_SIZE + DIGEST_SIZE
};

/* Keep a packer or an unpacker on the stack, which aligns its hasher, and start from `{.fd = fd}`.
 */
struct packer {
    hasher_t hasher;
    int fd;
    struct archive *archive;
};

bool packer_open(struct packer *packer, struct error *error);
bool packer_begin(struct packer *packer, const struct member *member, struct error *error);
bool packer_write(struct packer *packer, const void *data, size_t size, struct error *error);
bool packer_seal(struct packer *packer, struct error *error);
void packer_close(struct packer *packer);

struct unpacker {
    hasher_t hasher;
    int fd;
    struct archive *archive;
    size_t size, given; /* of `block`, whose last bytes are held back as they may be the seal */
    int failure;        /* errno */
    char block[TRANSFER_BLOCK + SEAL_SIZE];
};

bool unpacker_open(struct unpacker *unpacker, struct error *error);

/* A regular file with a plain path. The nameless last member comes only once the seal holds. */
bool unpacker_next(struct unpacker *unpacker, struct member *member, struct error *error);
bool unpacker_read(struct unpacker *unpacker, void *data, size_t size, struct error *error);
void unpacker_close(struct unpacker *unpacker);

#endif
