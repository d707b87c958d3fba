#include "daemon/remote/stores/credentials.h"

#include "base/text.h"

#include <ctype.h>
#include <ini.h>
#include <limits.h>
#include <stdlib.h>

static const char *const names[] = {
#define X(name) #name,
    CREDENTIALS(X)
#undef X
};

struct credentials_parser {
    struct credentials *credentials;
    struct arena *arena;
    const char *profile;
    const char *malformed; /* the name of the first value that is refused */
};

/* A password may hold anything. In these, a space or other letters come from a trailing comment or
 * from a pasted web page. */
static bool is_well_formed(size_t credential, const char *value, size_t size)
{
    bool one_word = credential == AWS_ACCESS_KEY_ID || credential == AWS_SESSION_TOKEN ||
                    credential == AWS_REGION || credential == AWS_DEFAULT_REGION;
    for (size_t i = 0; one_word && i < size; i++)
        if (!isgraph((unsigned char)value[i]))
            return false;
    return true;
}

static int on_line(void *data, const char *section, const char *name, const char *value)
{
    struct credentials_parser *parser = data;
    if (*section && strcmp(section, parser->profile))
        return true;
    if (starts_with(name, "export "))
        name += strlen("export ");
    if (!strcasecmp(name, "region"))
        name = names[AWS_REGION];
    size_t size = strlen(value);
    bool quoted = size > 1 && strchr("\"'", *value) && value[size - 1] == *value;
    size -= 2 * quoted;
    for (size_t i = 0; i < CREDENTIAL_COUNT; i++) {
        if (strcasecmp(name, names[i]))
            continue;
        if (!parser->malformed && !is_well_formed(i, value + quoted, size))
            parser->malformed = names[i];
        parser->credentials->values[i] =
            size ? arena_strndup(parser->arena, value + quoted, size) : NULL;
    }
    return true;
}

bool credentials_parse(struct credentials *credentials, const char *text, struct arena *arena,
                       struct error *error)
{
    const char *profile = credentials->values[AWS_PROFILE];
    struct credentials_parser parser = {
        .credentials = credentials, .arena = arena, .profile = profile ? profile : "default"};
    ini_allow_inline_comments = false;
    ini_allow_multiline = false;
    ini_max_line = 2 * PATH_MAX;
    int bad_line = ini_parse_string(text, on_line, &parser);
    if (bad_line)
        return fail(error, ERR_INVALID, "line %d is not of the form NAME=value", bad_line);
    if (parser.malformed)
        return fail(error, ERR_INVALID, "%s must be one word of ASCII, with no comment after it",
                    parser.malformed);
    return true;
}

static const struct credentials *take_from_environment(void)
{
    static struct credentials taken;
    static struct arena arena;
    for (size_t i = 0; i < CREDENTIAL_COUNT; i++) {
        char *value = getenv(names[i]);
        if (!value)
            continue;
        /* A variable that was set from a file often ends in a newline. */
        taken.values[i] = *value ? arena_strndup(&arena, value, strcspn(value, "\r\n")) : NULL;
        explicit_bzero(value, strlen(value)); /* /proc/PID/environ shows these very bytes */
        unsetenv(names[i]);
    }
    return &taken;
}

bool credentials_load(struct credentials *credentials, const char *text, struct arena *arena,
                      struct error *error)
{
    *credentials = *take_from_environment();
    return credentials_parse(credentials, text, arena, error);
}
