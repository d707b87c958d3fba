/* Ed25519 keys, as text and in files. Any thread. */
#ifndef BASE_SIGNING_H
#define BASE_SIGNING_H

#include "base/digest.h"
#include "base/error.h"

#define PUBLIC_KEY_PREFIX "kerncache-public-1:"
#define SECRET_KEY_PREFIX "kerncache-secret-1:"

struct public_key {
    uint8_t bytes[crypto_sign_PUBLICKEYBYTES];
};

struct key_pair {
    struct public_key public;
    uint8_t secret[crypto_sign_SECRETKEYBYTES];
};

struct key_text {
    char text[80];
};

struct key_text public_key_text(const uint8_t *bytes);
struct key_text secret_key_text(const struct key_pair *pair);

/* These take white space and a byte order mark around the key. No message quotes the text. */
bool public_key_parse(const char *text, struct public_key *key, struct error *error);
bool key_pair_parse(const char *text, struct key_pair *pair, struct error *error);

/* These block. */
bool public_key_load(const char *path, struct public_key *key, struct error *error);
bool key_pair_load(const char *path, struct key_pair *pair, struct error *error);

struct keyring {
    struct public_key *keys;
    size_t count;
};

#endif
