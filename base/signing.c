#include "base/signing.h"

#include "base/files.h"
#include "base/text.h"

#define BASE64 sodium_base64_VARIANT_URLSAFE_NO_PADDING
#define SPACE " \t\r\n"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    KEY_BYTES = 32, /* of a public key, and of the seed that a secret one is made from */
    LARGEST_FILE = 4096
};

static struct key_text encode(const char *prefix, const uint8_t *bytes)
{
    struct key_text key;
    char *end = mempcpy(key.text, prefix, strlen(prefix));
    sodium_bin2base64(end, key.text + sizeof key.text - end, bytes, KEY_BYTES, BASE64);
    return key;
}

struct key_text public_key_text(const uint8_t *bytes)
{
    return encode(PUBLIC_KEY_PREFIX, bytes);
}

struct key_text secret_key_text(const struct key_pair *pair)
{
    uint8_t seed[KEY_BYTES];
    crypto_sign_ed25519_sk_to_seed(seed, pair->secret);
    return encode(SECRET_KEY_PREFIX, seed);
}

static bool decode(const char *text, bool secret, uint8_t *bytes, struct error *error)
{
    static const char *const prefixes[] = {PUBLIC_KEY_PREFIX, SECRET_KEY_PREFIX};
    static const char *const kinds[] = {"public", "secret"};
    if (starts_with(text, BYTE_ORDER_MARK))
        text += strlen(BYTE_ORDER_MARK);
    text += strspn(text, SPACE);
    if (starts_with(text, prefixes[!secret]))
        return fail(error, ERR_INVALID, "this is a %s key, where the %s one is needed",
                    kinds[!secret], kinds[secret]);
    if (!starts_with(text, prefixes[secret]))
        return fail(error, ERR_INVALID, "this is no %s key from 'kerncache keygen'", kinds[secret]);
    text += strlen(prefixes[secret]);
    size_t size;
    if (sodium_base642bin(bytes, KEY_BYTES, text, strlen(text), SPACE, &size, NULL, BASE64) ||
        size != KEY_BYTES)
        return fail(error, ERR_INVALID, "the %s key is damaged", kinds[secret]);
    return true;
}

bool public_key_parse(const char *text, struct public_key *key, struct error *error)
{
    return decode(text, false, key->bytes, error);
}

bool key_pair_parse(const char *text, struct key_pair *pair, struct error *error)
{
    uint8_t seed[KEY_BYTES];
    if (!decode(text, true, seed, error))
        return false;
    return !crypto_sign_seed_keypair(pair->public.bytes, pair->secret, seed);
}

static bool load(const char *path, bool secret, void *key, struct error *error)
{
    struct buf text = {0};
    bool ok = read_file(path, LARGEST_FILE, &text, error);
    if (ok) {
        ok = secret ? key_pair_parse(buf_text(&text), key, error)
                    : public_key_parse(buf_text(&text), key, error);
        if (!ok)
            error_prefix(error, "%s", path);
    }
    buf_free(&text);
    return ok;
}

bool public_key_load(const char *path, struct public_key *key, struct error *error)
{
    return load(path, false, key, error);
}

bool key_pair_load(const char *path, struct key_pair *pair, struct error *error)
{
    return load(path, true, pair, error);
}
