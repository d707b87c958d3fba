/* Ed25519 keys as text, and signatures of digests. Any thread. */
#ifndef PROTO_KEYS_H
#define PROTO_KEYS_H

#include "bundle.pb-c.h"
#include "proto/digest.h"
#include "proto/frame.h"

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

/* In the arena, or NULL. */
Bundle__Signature *signature_make(struct arena *arena, const struct key_pair *pair,
                                  const struct digest *digest);

struct keyring {
    struct public_key *keys;
    size_t count;
};

/* ERR_DENIED unless one of the keys has signed the digest. Takes NULL, as unsigned. */
bool signature_check(const Bundle__Signature *signature, const struct keyring *trusted,
                     const struct digest *digest, struct error *error);

#endif
