#include "proto/signature.h"

#include "proto/frame.h"

Bundle__Signature *signature_make(struct arena *arena, const struct key_pair *pair,
                                  const struct digest *digest)
{
    uint8_t value[crypto_sign_BYTES];
    crypto_sign_detached(value, NULL, digest->bytes, DIGEST_SIZE, pair->secret);
    Bundle__Signature signature = BUNDLE__SIGNATURE__INIT;
    signature.signer = bytes_of(pair->public.bytes, crypto_sign_PUBLICKEYBYTES);
    signature.value = bytes_of(value, sizeof value);
    return message_copy(arena, &signature.base);
}

bool signature_check(const Bundle__Signature *signature, const struct keyring *trusted,
                     const struct digest *digest, struct error *error)
{
    if (!signature || signature->signer.len != crypto_sign_PUBLICKEYBYTES ||
        signature->value.len != crypto_sign_BYTES)
        return fail(error, ERR_DENIED, "it is not signed");
    for (size_t i = 0; i < trusted->count; i++) {
        if (memcmp(trusted->keys[i].bytes, signature->signer.data, crypto_sign_PUBLICKEYBYTES))
            continue;
        if (crypto_sign_verify_detached(signature->value.data, digest->bytes, DIGEST_SIZE,
                                        signature->signer.data))
            return fail(error, ERR_DENIED, "its signature does not match its content");
        return true;
    }
    return fail(error, ERR_DENIED, "it is signed by %s, which is not in trusted-keys",
                public_key_text(signature->signer.data).text);
}
