/* Signatures of digests, as bundles and remote stores carry them. Any thread. */
#ifndef PROTO_SIGNATURE_H
#define PROTO_SIGNATURE_H

#include "base/arena.h"
#include "base/signing.h"
#include "bundle.pb-c.h"

/* In the arena, or NULL. */
Bundle__Signature *signature_make(struct arena *arena, const struct key_pair *pair,
                                  const struct digest *digest);

/* ERR_DENIED unless one of the keys has signed the digest. Takes NULL, as unsigned. */
bool signature_check(const Bundle__Signature *signature, const struct keyring *trusted,
                     const struct digest *digest, struct error *error);

#endif
