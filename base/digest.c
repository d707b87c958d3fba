#include "base/digest.h"

#include "base/files.h"

#include <endian.h>
#include <errno.h>
#include <pthread.h>
#include <unistd.h>

struct hex hex(const void *bytes, size_t size)
{
    struct hex result;
    sodium_bin2hex(result.text, sizeof result.text, bytes, size < DIGEST_SIZE ? size : DIGEST_SIZE);
    return result;
}

static void start_sodium(void)
{
    /* sodium_init() picks the fastest BLAKE2b. If the call fails, the portable one is used. */
    int ignored = sodium_init();
    (void)ignored;
}

void hasher_start(hasher_t *hasher)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, start_sodium);
    crypto_generichash_init(hasher, NULL, 0, DIGEST_SIZE);
}

void hasher_bytes(hasher_t *hasher, const void *data, size_t size)
{
    crypto_generichash_update(hasher, data, size);
}

bool hasher_write(hasher_t *hasher, int fd, const void *data, size_t size)
{
    hasher_bytes(hasher, data, size);
    return fd < 0 || write_all(fd, data, size);
}

void hasher_number(hasher_t *hasher, uint64_t number)
{
    number = htole64(number);
    hasher_bytes(hasher, &number, sizeof number);
}

void hasher_field(hasher_t *hasher, const void *data, size_t size)
{
    hasher_number(hasher, size);
    hasher_bytes(hasher, data, size);
}

void hasher_text(hasher_t *hasher, const char *text)
{
    hasher_field(hasher, text, strlen(text));
}

struct digest hasher_finish(hasher_t *hasher)
{
    struct digest digest;
    crypto_generichash_final(hasher, digest.bytes, DIGEST_SIZE);
    return digest;
}

struct digest digest_of(const void *data, size_t size)
{
    hasher_t hasher;
    hasher_start(&hasher);
    hasher_bytes(&hasher, data, size);
    return hasher_finish(&hasher);
}

struct fingerprint fingerprint_of(const void *data, size_t size)
{
    static const uint8_t key[crypto_shorthash_siphashx24_KEYBYTES] = "kerncache stamp";
    struct fingerprint fingerprint;
    crypto_shorthash_siphashx24(fingerprint.bytes, size ? data : "", size, key);
    return fingerprint;
}

uint64_t fingerprint_number(const void *data, size_t size)
{
    uint64_t number;
    memcpy(&number, fingerprint_of(data, size).bytes, sizeof number);
    return number;
}

bool digest_fd(int from, int to, uint64_t limit, struct digest *digest, uint64_t *size)
{
    uint8_t block[32 * 1024];
    hasher_t hasher;
    hasher_start(&hasher);
    for (*size = 0; *size <= limit;) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(from, block, sizeof block, (off_t)*size));
        if (got < 0)
            return false;
        if (!hasher_write(&hasher, to, block, got))
            return false;
        if (got == 0) {
            *digest = hasher_finish(&hasher);
            return true;
        }
        *size += got;
    }
    errno = EFBIG;
    return false;
}
