#include "daemon/remote/stores/http.h"

#include "base/text.h"
#include "daemon/remote/stores/key_renewer.h"

#include <assert.h>
#include <ctype.h>

#define CONTENT_TYPE "application/octet-stream"
#define REGION_HEADER "x-amz-bucket-region:"

enum {
    LONGEST_WORD = 64,
    LONGEST_RETRY_AFTER_S = 3600
};

/* One attempt. */
struct http_call {
    const struct remote_store *store;
    struct remote_conn *conn;
    struct remote_request *request;
    struct arena arena;
    struct s3_keys keys; /* `id` is NULL if the request is not signed */
    struct curl_slist *headers;
    struct buf *answer;
    const char *bucket_region; /* from the answer, or NULL */
};

static size_t receive(char *data, size_t one, size_t size, void *body)
{
    (void)one;
    struct buf *buf = body;
    if (size > MAX_OBJECT_BYTES - buf->size)
        return 0;
    buf_add(buf, data, size);
    return buf->failed ? 0 : size;
}

static char *word_at(const char *text, struct arena *arena)
{
    size_t size = 0;
    while (size < LONGEST_WORD && (isalnum((unsigned char)text[size]) || text[size] == '-'))
        size++;
    return arena_strndup(arena, text, size);
}

static size_t receive_header(char *line, size_t one, size_t size, void *data)
{
    (void)one;
    struct http_call *call = data;
    size_t name = strlen(REGION_HEADER);
    if (size > name && !strncasecmp(line, REGION_HEADER, name)) {
        const char *value = arena_strndup(&call->arena, line + name, size - name);
        call->bucket_region = word_at(value + strspn(value, " \t"), &call->arena);
    }
    return size;
}

static void add_header(struct http_call *call, const char *text)
{
    struct curl_slist *longer = curl_slist_append(call->headers, text);
    call->arena.failed |= !longer;
    call->headers = longer ? longer : call->headers;
}

static const char *method_of(const struct remote_request *request)
{
    if (request->kind == REMOTE_GET)
        return "GET";
    return request->kind == REMOTE_PUT ? "PUT" : "DELETE";
}

static bool sign(struct http_call *call, const char *address, struct error *error)
{
    const struct remote_url *url = &call->store->url;
    struct remote_request *request = call->request;
    struct key_renewer *renewer = call->store->key_renewer;
    call->keys = (struct s3_keys){.id = url->user, .secret = url->password, .token = url->token};
    if (renewer && !key_renewer_get(renewer, request->deadline, &call->keys, &call->arena, error)) {
        request->busy = error->code == ERR_BUSY;
        error->code = ERR_SYSTEM;
        return false;
    }
    if (!call->keys.id)
        return true;
    bool put = request->kind == REMOTE_PUT;
    struct sigv4_request to_sign = {.method = method_of(request),
                                    .region = url->region,
                                    .url = address,
                                    .content_type = put ? CONTENT_TYPE : NULL,
                                    .body = request->body.data,
                                    .size = put ? request->body.len : 0,
                                    .time = time(NULL)};
    struct strings headers = sigv4_headers(&to_sign, &call->keys, &call->arena);
    for (size_t i = 0; i < headers.count; i++)
        add_header(call, headers.items[i]);
    return true;
}

static void log_in(struct http_call *call)
{
    const struct remote_url *url = &call->store->url;
    if (url->user) {
        curl_easy_setopt(call->conn->curl, CURLOPT_USERNAME, url->user);
        curl_easy_setopt(call->conn->curl, CURLOPT_PASSWORD, first_set(url->password, ""));
    } else if (url->token) {
        add_header(call, arena_printf(&call->arena, "Authorization: Bearer %s", url->token));
    }
}

static void prepare(struct http_call *call, const char *address)
{
    const struct remote_request *request = call->request;
    const struct remote_proxy *proxy = &call->store->url.proxy;
    CURL *curl = call->conn->curl;
    remote_conn_prepare(call->conn, address, &call->store->tls, request->deadline);
    if (proxy->url) {
        curl_easy_setopt(curl, CURLOPT_PROXY, proxy->url);
        curl_easy_setopt(curl, CURLOPT_PROXYUSERNAME, proxy->user);
        curl_easy_setopt(curl, CURLOPT_PROXYPASSWORD, proxy->password);
        curl_easy_setopt(curl, CURLOPT_NOPROXY, first_set(proxy->exceptions, ""));
    }
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "kerncache/" KERNCACHE_VERSION);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, receive);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, call->answer);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, receive_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, call);
    curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, method_of(request));
    if (request->kind == REMOTE_PUT) {
        curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE, (long)request->body.len);
        curl_easy_setopt(curl, CURLOPT_POSTFIELDS,
                         request->body.len ? (const char *)request->body.data : "");
        curl_easy_setopt(curl, CURLOPT_EXPECT_100_TIMEOUT_MS, 100L);
        add_header(call, "Content-Type: " CONTENT_TYPE);
    }
    if (call->store->url.kind == REMOTE_URL_HTTP)
        log_in(call);
    curl_easy_setopt(curl, CURLOPT_HTTPHEADER, call->headers);
}

/* Of S3's error document only single words are shown: the rest repeats the request's
 * credentials. */
static const char *s3_element(struct http_call *call, const char *tag)
{
    const char *found = strstr(buf_text(call->answer), tag);
    return found ? word_at(found + strlen(tag), &call->arena) : "";
}

static const char *s3_advice(struct http_call *call, long status, const char *code)
{
    const struct remote_url *url = &call->store->url;
    const char *region = first_set(call->bucket_region, s3_element(call, "<Region>"));
    if (url->kind != REMOTE_URL_S3)
        return "";
    if (*region && strcmp(region, url->region) != 0)
        return arena_printf(&call->arena, " (the bucket is in the region %s, not %s)", region,
                            url->region);
    if (status == 403 && !call->keys.id)
        return " (no keys were found; a role or a single sign-on needs a credential_process)";
    if (!strcmp(code, "RequestTimeTooSkewed"))
        return " (this node's clock is wrong)";
    if (call->request->kind == REMOTE_GET && !strcmp(code, "AccessDenied"))
        return " (without s3:ListBucket, S3 says so of a missing object too)";
    return "";
}

static void judge_refusal(struct http_call *call, long status, const char *code)
{
    struct remote_request *request = call->request;
    bool expired = call->store->key_renewer && !strcmp(code, "ExpiredToken");
    if (expired)
        key_renewer_reject(call->store->key_renewer, &call->keys);
    request->busy = status == 429 || status == 503;
    request->transient = request->busy || expired || status == 408 || status == 500 ||
                         status == 502 || status == 504 || !strcmp(code, "RequestTimeout");
    curl_off_t seconds = 0;
    curl_easy_getinfo(call->conn->curl, CURLINFO_RETRY_AFTER, &seconds);
    if (request->busy && seconds > 0)
        request->retry_after_ms =
            1000 * (seconds < LONGEST_RETRY_AFTER_S ? seconds : LONGEST_RETRY_AFTER_S);
}

static bool check_status(struct http_call *call, long status, struct error *error)
{
    struct remote_request *request = call->request;
    bool get = request->kind == REMOTE_GET;
    request->found = get && status == 200;
    if (request->found || (!get && status / 100 == 2))
        return true;
    const char *code = s3_element(call, "<Code>");
    bool missing = (status == 404 || status == 410) && strcmp(code, "NoSuchBucket") != 0;
    if (missing && request->kind != REMOTE_PUT)
        return true;
    judge_refusal(call, status, code);
    return fail(error, ERR_DENIED, "%s was answered with status %ld%s%s%s", method_of(request),
                status, *code ? " " : "", code, s3_advice(call, status, code));
}

static bool perform(struct http_call *call, struct error *error)
{
    struct remote_conn *conn = call->conn;
    CURLcode result = curl_easy_perform(conn->curl);
    long status = 0;
    curl_easy_getinfo(conn->curl, CURLINFO_RESPONSE_CODE, &status);
    if (!result)
        return check_status(call, status, error);
    if (result == CURLE_WRITE_ERROR)
        return fail(error, ERR_LIMIT, "an answer has over %d bytes", MAX_OBJECT_BYTES);
    call->request->transient = result == CURLE_SEND_ERROR || result == CURLE_RECV_ERROR ||
                               result == CURLE_GOT_NOTHING || result == CURLE_PARTIAL_FILE;
    return remote_conn_fail(conn, result, error);
}

bool http_send(const struct remote_store *store, struct remote_conn *conn,
               struct remote_request *request, struct error *error)
{
    assert(request->kind == REMOTE_GET || request->kind == REMOTE_PUT ||
           request->kind == REMOTE_DELETE);
    struct buf unwanted = {0};
    struct http_call call = {.store = store,
                             .conn = conn,
                             .request = request,
                             .answer = request->reply ? request->reply : &unwanted};
    const char *address = arena_printf(&call.arena, "%s%s", store->url.base, request->name.text);
    bool ok = true;
    if (store->url.kind == REMOTE_URL_S3)
        ok = sign(&call, address, error);
    if (ok) {
        prepare(&call, address);
        ok = call.arena.failed ? fail_memory(error) : perform(&call, error);
    }
    curl_easy_reset(conn->curl); /* its options point into `call` */
    curl_slist_free_all(call.headers);
    buf_free(&unwanted);
    arena_free(&call.arena);
    return ok;
}
