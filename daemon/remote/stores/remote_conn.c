#include "daemon/remote/stores/remote_conn.h"

#include "base/clock.h"
#include "daemon/remote/stores/folder_process.h"

#include <hiredis/hiredis.h>
#include <stdlib.h>

struct remote_conn *remote_conn_new(void)
{
    struct remote_conn *conn = calloc(1, sizeof *conn);
    if (!conn)
        return NULL;
    conn->curl = curl_easy_init();
    if (!conn->curl) {
        free(conn);
        return NULL;
    }
    return conn;
}

/* libcurl's sockets lack SOCK_CLOEXEC, so builds would inherit connections that have logged in. */
static curl_socket_t open_socket(void *data, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)data, (void)purpose;
    return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
}

static void set_tls(CURL *curl, const struct remote_tls *tls)
{
    curl_easy_setopt(curl, CURLOPT_CAINFO, tls->ca_file);
    curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, tls->ca_file);
    if (tls->ca_folder) {
        curl_easy_setopt(curl, CURLOPT_CAPATH, tls->ca_folder);
        curl_easy_setopt(curl, CURLOPT_PROXY_CAPATH, tls->ca_folder);
    }
    if (tls->client_cert) {
        curl_easy_setopt(curl, CURLOPT_SSLCERT, tls->client_cert);
        curl_easy_setopt(curl, CURLOPT_SSLKEY, tls->client_key);
        curl_easy_setopt(curl, CURLOPT_KEYPASSWD, ""); /* or OpenSSL asks on the terminal */
    }
}

void remote_conn_prepare(struct remote_conn *conn, const char *url, const struct remote_tls *tls,
                         int64_t deadline)
{
    CURL *curl = conn->curl;
    curl_easy_reset(curl);
    conn->curl_error[0] = '\0';
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, conn->curl_error);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, ms_until(deadline) + 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
#if LIBCURL_VERSION_NUM >= 0x075700
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L); /* or a timeout waits for the resolver */
#endif
    curl_easy_setopt(curl, CURLOPT_PROXY, "");
    set_tls(curl, tls);
}

bool remote_conn_fail(const struct remote_conn *conn, CURLcode result, struct error *error)
{
    return fail(error, ERR_SYSTEM, "%s",
                *conn->curl_error ? conn->curl_error : curl_easy_strerror(result));
}

void remote_conn_free(struct remote_conn *conn)
{
    if (!conn)
        return;
    folder_process_free(conn->folder);
    curl_easy_cleanup(conn->curl);
    if (conn->reader)
        redisReaderFree(conn->reader);
    free(conn);
}
