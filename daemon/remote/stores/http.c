#include "daemon/remote/stores/http.h"

#include "base/digest.h"
#include "base/text.h"

#include <assert.h>
#include <ctype.h>

static size_t receive(char *data, size_t one, size_t size, void *body)
{
    (void)one;
    struct buf *buf = body;
    if (size > MAX_OBJECT_BYTES - buf->size)
        return 0;
    buf_add(buf, data, size);
    return buf->failed ? 0 : size;
}

static void add_header(struct curl_slist **headers, const char *text, struct arena *arena)
{
    struct curl_slist *longer = curl_slist_append(*headers, text);
    arena->failed |= !longer;
    *headers = longer ? longer : *headers;
}

static void log_in(CURL *curl, const struct remote_url *url, bytes_t body,
                   struct curl_slist **headers, struct arena *arena)
{
    if (url->user) {
        curl_easy_setopt(curl, CURLOPT_USERNAME, url->user);
        curl_easy_setopt(curl, CURLOPT_PASSWORD, url->password ? url->password : "");
    }
    if (url->kind == REMOTE_URL_S3 && url->user) {
        uint8_t sum[crypto_hash_sha256_BYTES];
        crypto_hash_sha256(sum, body.len ? body.data : (const uint8_t *)"", body.len);
        curl_easy_setopt(curl, CURLOPT_AWS_SIGV4,
                         arena_printf(arena, "aws:amz:%s:s3", url->region));
        add_header(headers,
                   arena_printf(arena, "x-amz-content-sha256: %s", hex(sum, sizeof sum).text),
                   arena);
        if (url->token)
            add_header(headers, arena_printf(arena, "x-amz-security-token: %s", url->token), arena);
    } else if (url->kind == REMOTE_URL_HTTP && url->token && !url->user) {
        add_header(headers, arena_printf(arena, "Authorization: Bearer %s", url->token), arena);
    }
}

/* Of S3's error document only the code is shown: the rest repeats the request's credentials. */
static char *s3_code(const struct buf *body, struct arena *arena)
{
    const char *code = strstr(buf_text(body), "<Code>");
    code = code ? code + strlen("<Code>") : "";
    size_t size = 0;
    while (size < 64 && isalpha((unsigned char)code[size]))
        size++;
    return arena_strndup(arena, code, size);
}

static const char *method_of(const struct remote_request *request)
{
    if (request->kind == REMOTE_GET)
        return "GET";
    return request->kind == REMOTE_PUT ? "PUT" : "DELETE";
}

static bool check_status(long status, const struct buf *body, struct remote_request *request,
                         struct arena *arena, struct error *error)
{
    bool get = request->kind == REMOTE_GET;
    request->found = get && status == 200;
    if (request->found || (!get && status / 100 == 2))
        return true;
    const char *code = s3_code(body, arena);
    if (request->kind != REMOTE_PUT && (status == 404 || status == 410) &&
        strcmp(code, "NoSuchBucket"))
        return true;
    request->transient = status == 408 || status == 429 || status == 500 ||
                         (status >= 502 && status <= 504) || !strcmp(code, "RequestTimeout");
    return fail(error, ERR_DENIED, "%s was answered with status %ld%s%s%s", method_of(request),
                status, *code ? " " : "", code,
                get && !strcmp(code, "AccessDenied")
                    ? " (without s3:ListBucket, S3 says so of a missing object too)"
                    : "");
}

static bool perform(struct remote_conn *conn, const struct buf *body,
                    struct remote_request *request, struct arena *arena, struct error *error)
{
    CURLcode result = curl_easy_perform(conn->curl);
    long status = 0;
    curl_easy_getinfo(conn->curl, CURLINFO_RESPONSE_CODE, &status);
    if (!result)
        return check_status(status, body, request, arena, error);
    if (result == CURLE_WRITE_ERROR)
        return fail(error, ERR_LIMIT, "an answer has over %d bytes", MAX_OBJECT_BYTES);
    request->transient = result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR ||
                         result == CURLE_GOT_NOTHING || result == CURLE_PARTIAL_FILE;
    return fail(error, ERR_SYSTEM, "%s",
                *conn->curl_error ? conn->curl_error : curl_easy_strerror(result));
}

bool http_send(const struct remote_store *store, struct remote_conn *conn,
               struct remote_request *request, struct error *error)
{
    assert(request->kind == REMOTE_GET || request->kind == REMOTE_PUT ||
           request->kind == REMOTE_DELETE);
    struct arena arena = {0};
    struct buf unwanted = {0}, *body = request->reply ? request->reply : &unwanted;
    struct curl_slist *headers = NULL;
    CURL *curl = conn->curl;
    const char *address = arena_printf(&arena, "%s%s", store->url.base, request->name.text);
    remote_conn_prepare(conn, address, store->ca_file, request->deadline);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "kerncache/" KERNCACHE_VERSION);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, body);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method_of(request));
    if (request->kind == REMOTE_PUT) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)request->body.len);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS, request->body.data);
        curl_easy_setopt(curl, CURLOPT_EXPECT_100_TIMEOUT_MS, 100L);
        add_header(&headers, "Content-Type: application/octet-stream", &arena);
    }
    log_in(curl, &store->url, request->body, &headers, &arena);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
    bool ok;
    if (arena.failed)
        ok = fail_memory(error);
    else
        ok = perform(conn, body, request, &arena, error);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, NULL);
    curl_slist_free_all(headers);
    buf_free(&unwanted);
    arena_free(&arena);
    return ok;
}
