#include "daemon/remote/stores/s3_endpoint.h"

#include "base/text.h"
#include "base/units.h"

#include <arpa/inet.h>

#define LABEL_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789-"

enum {
    SHORTEST_BUCKET = 3,
    LONGEST_LABEL = 63
};

static const char *domain_of(const char *region)
{
    static const struct {
        const char *prefix, *domain;
    } partitions[] = {{"cn-", "amazonaws.com.cn"},    {"eusc-", "amazonaws.eu"},
                      {"us-iso-", "c2s.ic.gov"},      {"us-isob-", "sc2s.sgov.gov"},
                      {"us-isof-", "csp.hci.ic.gov"}, {"eu-isoe-", "cloud.adc-e.uk"}};
    for (size_t i = 0; i < COUNT(partitions); i++)
        if (starts_with(region, partitions[i].prefix))
            return partitions[i].domain;
    return "amazonaws.com";
}

static bool is_label(const char *text)
{
    size_t size = strspn(text, LABEL_LETTERS);
    return size && size <= LONGEST_LABEL && !text[size] && *text != '-' && text[size - 1] != '-';
}

static bool is_ip_address(const char *host)
{
    struct in_addr address;
    return *host == '[' || inet_pton(AF_INET, host, &address) == 1;
}

/* A wildcard certificate stands for one label, so with TLS a bucket with a dot stays in the path.
 */
static bool fits_in_host(const char *bucket, const struct url_parts *server, struct arena *arena)
{
    if (strlen(bucket) < SHORTEST_BUCKET || is_ip_address(bucket) || is_ip_address(server->host))
        return false;
    if (!strcmp(server->scheme, "https"))
        return is_label(bucket);
    struct strings labels = strings_split(arena, bucket, '.');
    for (size_t i = 0; i < labels.count; i++)
        if (!is_label(labels.items[i]))
            return false;
    return true;
}

/* No region is assumed, so nothing goes to AWS unless the operator has pointed there. */
static bool aws_server(const char *const *values, const char *region, struct url_parts *server,
                       struct arena *arena, struct error *error)
{
    if (!region)
        return fail(error, ERR_INVALID,
                    "S3 needs the bucket's region in AWS_REGION, or its server's address in "
                    "AWS_ENDPOINT_URL");
    if (!is_label(region))
        return fail(error, ERR_INVALID, "'%s' is no name of a region, such as eu-west-1", region);
    const char *fips = switch_is_on(values[AWS_USE_FIPS_ENDPOINT]) ? "-fips" : "";
    const char *stack = switch_is_on(values[AWS_USE_DUALSTACK_ENDPOINT]) ? ".dualstack" : "";
    *server = (struct url_parts){
        .scheme = "https",
        .host = arena_printf(arena, "s3%s%s.%s.%s", fips, stack, region, domain_of(region)),
        .path = ""};
    return true;
}

bool s3_endpoint_find(const char *bucket, const struct credentials *credentials,
                      struct url_parts *address, const char **region, struct arena *arena,
                      struct error *error)
{
    static const char *const styles[] = {"auto", "virtual", "path", NULL};
    const char *const *values = credentials->values;
    const char *endpoint = first_set(values[AWS_ENDPOINT_URL_S3], values[AWS_ENDPOINT_URL]);
    const char *style = first_set(values[KERNCACHE_S3_ADDRESSING_STYLE], "auto");
    *region = first_set(values[AWS_REGION], values[AWS_DEFAULT_REGION]);
    if (!matches_any(style, styles))
        return fail(error, ERR_INVALID, "S3's addressing style is auto, virtual or path, not '%s'",
                    style);
    if (!endpoint && !aws_server(values, *region, address, arena, error))
        return false;
    if (endpoint && (!url_split(endpoint, address, arena, error) || !url_is_web(address)))
        return fail(error, ERR_INVALID, "AWS_ENDPOINT_URL is no http or https URL");
    *region = first_set(*region, "us-east-1");
    bool wants_host = !strcmp(style, "virtual") || (!strcmp(style, "auto") && !endpoint);
    if (wants_host && fits_in_host(bucket, address, arena))
        address->host = arena_printf(arena, "%s.%s", bucket, address->host);
    else
        url_add_path(address, bucket, arena);
    return true;
}
