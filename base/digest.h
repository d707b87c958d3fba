/* BLAKE2b digests, and short fingerprints, which do not resist an attacker. Any thread. */
#ifndef BASE_DIGEST_H
#define BASE_DIGEST_H

#include <sodium.h>
#include <stdbool.h>
#include <string.h>

enum {
    DIGEST_SIZE = 32,
    FINGERPRINT_SIZE = 16
};

struct digest {
    uint8_t bytes[DIGEST_SIZE];
};

struct fingerprint {
    uint8_t bytes[FINGERPRINT_SIZE];
};

/* Returned by value, so that `hex(...).text` can be an argument. */
struct hex {
    char text[2 * DIGEST_SIZE + 1];
};

struct hex hex(const void *bytes, size_t size); /* of at most DIGEST_SIZE bytes */

struct digest digest_of(const void *data, size_t size);
struct fingerprint fingerprint_of(const void *data, size_t size);
uint64_t fingerprint_number(const void *data,
                            size_t size); /* its start, in the host's byte order */

/* Reads `from` from its start, up to `limit` bytes (else EFBIG), and copies it to `to` unless that
 * is -1. False with errno. */
bool digest_fd(int from, int to, uint64_t limit, struct digest *digest, uint64_t *size);

static inline bool digest_equal(const struct digest *digest, const void *other)
{
    return !memcmp(digest->bytes, other, DIGEST_SIZE);
}

/* Needs 64-byte alignment, which malloc() does not give: keep a hasher on the stack. */
typedef crypto_generichash_state hasher_t;

void hasher_start(hasher_t *hasher);
void hasher_bytes(hasher_t *hasher, const void *data, size_t size);
void hasher_number(hasher_t *hasher, uint64_t number);
void hasher_field(hasher_t *hasher, const void *data, size_t size); /* `size`, then `data` */
void hasher_text(hasher_t *hasher, const char *text);
struct digest hasher_finish(hasher_t *hasher);

/* Hashes the bytes, and writes them to `fd` unless `fd` is -1. False with errno. */
bool hasher_write(hasher_t *hasher, int fd, const void *data, size_t size);

#endif
