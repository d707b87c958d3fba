/* Where a bucket is, by the rules of AWS's own tools. No I/O. Any thread. */
#ifndef DAEMON_REMOTE_STORES_S3_ENDPOINT_H
#define DAEMON_REMOTE_STORES_S3_ENDPOINT_H

#include "daemon/remote/stores/credentials.h"
#include "daemon/remote/stores/url_parts.h"

/* The URL of `bucket`, and the region for which requests to it are signed. */
bool s3_endpoint_find(const char *bucket, const struct credentials *credentials,
                      struct url_parts *address, const char **region, struct arena *arena,
                      struct error *error);

#endif
