#include "daemon/remote/stores/remote_tls.h"

#include "base/text.h"
#include "daemon/core/settings.h"

#include <unistd.h>

#define SYSTEM_CA_FOLDER "/etc/ssl/certs"

static const char *system_ca_file(void)
{
    static const char *const files[] = {
        "/etc/ssl/certs/ca-certificates.crt",                /* Debian, Ubuntu, Arch, Alpine */
        "/etc/pki/tls/certs/ca-bundle.crt",                  /* RHEL, Rocky, Amazon Linux */
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", /* Fedora */
        "/etc/ssl/ca-bundle.pem",                            /* SUSE */
        "/etc/ssl/cert.pem"};
    for (size_t i = 0; i < COUNT(files); i++)
        if (!access(files[i], R_OK))
            return files[i];
    return NULL;
}

static const char *copy_if_set(const char *setting, struct arena *arena)
{
    return *setting ? arena_strdup(arena, setting) : NULL;
}

bool remote_tls_find(struct remote_tls *tls, const struct remote_url *url,
                     const struct credentials *credentials, struct arena *arena,
                     struct error *error)
{
    const char *const *values = credentials->values;
    *tls = (struct remote_tls){.ca_file = copy_if_set(settings->remote_ca_file, arena),
                               .client_cert = copy_if_set(settings->remote_client_cert, arena),
                               .client_key = copy_if_set(settings->remote_client_key, arena)};
    if (tls->client_key && !tls->client_cert)
        return fail(error, ERR_INVALID, "remote-client-key needs remote-client-cert");
    if (!tls->ca_file && url->kind == REMOTE_URL_S3)
        tls->ca_file = values[AWS_CA_BUNDLE];
    if (tls->ca_file)
        return true;
    tls->ca_file = first_set(values[SSL_CERT_FILE], system_ca_file());
    tls->ca_folder = first_set(values[SSL_CERT_DIR], tls->ca_file ? NULL : SYSTEM_CA_FOLDER);
    return true;
}
