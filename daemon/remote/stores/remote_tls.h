/* The files for TLS with a remote store. Loop thread. */
#ifndef DAEMON_REMOTE_STORES_REMOTE_TLS_H
#define DAEMON_REMOTE_STORES_REMOTE_TLS_H

#include "daemon/remote/stores/remote_url.h"

/* Each is NULL where there is none. */
struct remote_tls {
    const char *ca_file, *ca_folder;
    const char *client_cert, *client_key;
};

/* Follows `settings`, then the variables, and then looks where distributions keep their
 * certificates: the place that libcurl was built with is only right on the host that built it. */
bool remote_tls_find(struct remote_tls *tls, const struct remote_url *url,
                     const struct credentials *credentials, struct arena *arena,
                     struct error *error);

#endif
