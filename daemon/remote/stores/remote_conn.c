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

void remote_conn_prepare(struct remote_conn *conn, const char *url, const char *ca_file,
                         int64_t deadline)
{
    CURL *curl = conn->curl;
    curl_easy_reset(curl);
    curl_easy_setopt(curl, CURLOPT_URL, url);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, conn->curl_error);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, ms_until(deadline) + 1L);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
#if LIBCURL_VERSION_NUM >= 0x075700
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L); /* or a timeout waits for the resolver */
#endif
    if (*ca_file)
        curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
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
