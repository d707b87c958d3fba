#include "daemon/remote/stores/sigv4.h"

#include "base/digest.h"
#include "base/text.h"

#define ALGORITHM "AWS4-HMAC-SHA256"

struct sha256 {
    uint8_t bytes[crypto_hash_sha256_BYTES];
};

struct signed_headers {
    const char *lines, *names;
};

static struct hex hex_sha256(const void *data, size_t size)
{
    struct sha256 sum;
    crypto_hash_sha256(sum.bytes, size ? data : "", size);
    return hex(&sum, sizeof sum);
}

static struct sha256 hmac(const void *key, size_t key_size, const char *text)
{
    struct sha256 code;
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, key, key_size);
    crypto_auth_hmacsha256_update(&state, (const uint8_t *)text, strlen(text));
    crypto_auth_hmacsha256_final(&state, code.bytes);
    return code;
}

/* Call it in the order of the names. Does nothing without a value. */
static void sign_header(struct signed_headers *headers, const char *name, const char *value,
                        struct arena *arena)
{
    if (!value)
        return;
    headers->lines = arena_printf(arena, "%s%s:%s\n", headers->lines, name, value);
    headers->names =
        arena_printf(arena, "%s%s%s", headers->names, *headers->names ? ";" : "", name);
}

static struct hex signature_of(const char *text, const char *secret, const char *day,
                               const char *region, struct arena *arena)
{
    const char *first_key = arena_printf(arena, "AWS4%s", secret);
    const char *const steps[] = {region, "s3", "aws4_request", text};
    struct sha256 code = hmac(first_key, strlen(first_key), day);
    for (size_t i = 0; i < COUNT(steps); i++)
        code = hmac(&code, sizeof code, steps[i]);
    return hex(&code, sizeof code);
}

struct strings sigv4_headers(const struct sigv4_request *request, const struct s3_keys *keys,
                             struct arena *arena)
{
    struct tm utc;
    char moment[sizeof "20130524T000000Z"] = "";
    strftime(moment, sizeof moment, "%Y%m%dT%H%M%SZ", gmtime_r(&request->time, &utc));
    const char *day = arena_strndup(arena, moment, strcspn(moment, "T"));
    const char *scope = arena_printf(arena, "%s/%s/s3/aws4_request", day, request->region);
    const char *host = request->url + strcspn(request->url, "/");
    host += strspn(host, "/");
    const char *path = host + strcspn(host, "/");
    struct hex payload = hex_sha256(request->body, request->size);

    struct signed_headers covered = {.lines = "", .names = ""};
    sign_header(&covered, "content-type", request->content_type, arena);
    sign_header(&covered, "host", arena_strndup(arena, host, path - host), arena);
    sign_header(&covered, "x-amz-content-sha256", payload.text, arena);
    sign_header(&covered, "x-amz-date", moment, arena);
    sign_header(&covered, "x-amz-security-token", keys->token, arena);
    const char *canonical = arena_printf(arena, "%s\n%s\n\n%s\n%s\n%s", request->method, path,
                                         covered.lines, covered.names, payload.text);
    const char *to_sign = arena_printf(arena, ALGORITHM "\n%s\n%s\n%s", moment, scope,
                                       hex_sha256(canonical, strlen(canonical)).text);
    struct hex signature = signature_of(to_sign, keys->secret, day, request->region, arena);

    struct strings headers = {0};
    strings_add(arena, &headers,
                arena_printf(arena,
                             "Authorization: " ALGORITHM
                             " Credential=%s/%s, SignedHeaders=%s, Signature=%s",
                             keys->id, scope, covered.names, signature.text));
    strings_add(arena, &headers, arena_printf(arena, "x-amz-content-sha256: %s", payload.text));
    strings_add(arena, &headers, arena_printf(arena, "x-amz-date: %s", moment));
    if (keys->token)
        strings_add(arena, &headers, arena_printf(arena, "x-amz-security-token: %s", keys->token));
    return headers;
}
