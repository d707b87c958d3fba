#include "daemon/remote/stores/credentials.h"

#include "base/text.h"
#include "daemon/remote/stores/login_file.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    ERASED = 1,   /* from the daemon's environment */
    ONE_WORD = 2, /* a space or other letters come from a trailing comment or a pasted web page */
    PASSED_ON = 4 /* to a credential_process */
};

static const struct {
    const char *name, *in_profile;
    int flags;
} variables[] = {
#define X(name, in_profile, flags) {#name, in_profile, flags},
    CREDENTIALS(X)
#undef X
};

static const enum credential login_variables[] = {AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY,
                                                  AWS_SESSION_TOKEN, KERNCACHE_CREDENTIAL_PROCESS};

/* What one section of a file says. A value is NULL if it is not named, and "" if it is unset. */
struct section {
    const char *values[CREDENTIAL_COUNT];
    const char *services; /* the name of the section with the profile's endpoints */
    bool has_role;        /* its keys come from a service that the daemon does not talk to */
    bool found;
};

static const char *unless_empty(const char *value)
{
    return value && *value ? value : NULL;
}

static bool is_one_word(const char *value)
{
    while (isgraph((unsigned char)*value))
        value++;
    return !*value;
}

/* A command's quotes belong to its words, unless one pair holds the whole of a variable. */
static const char *unquoted(size_t variable, const char *name, const char *value,
                            struct arena *arena)
{
    size_t size = strlen(value);
    if (size < 2 || !strchr("\"'", *value) || value[size - 1] != *value)
        return value;
    if (variable == KERNCACHE_CREDENTIAL_PROCESS &&
        (strcasecmp(name, variables[variable].name) != 0 || memchr(value + 1, *value, size - 2)))
        return value;
    return arena_strndup(arena, value + 1, size - 2);
}

static bool read_line(struct section *section, const struct login_line *line, bool takes_variables,
                      struct arena *arena, struct error *error)
{
    static const char *const role_names[] = {"role_arn", "sso_*", "login_session", NULL};
    static const char *const below_s3[] = {"addressing_style", "use_dualstack_endpoint", NULL};
    const char *name = line->name;
    if (*line->parent && (strcmp(line->parent, "s3") != 0 || !matches_any(name, below_s3)))
        return true;
    if (starts_with(name, "export "))
        name += strlen("export ");
    if (!strcasecmp(name, "services"))
        section->services = line->value;
    section->has_role |= matches_any(name, role_names);
    for (size_t i = 0; *name && i < CREDENTIAL_COUNT; i++) {
        bool named = !strcasecmp(name, variables[i].in_profile) ||
                     (takes_variables && !strcasecmp(name, variables[i].name));
        if (!named)
            continue;
        section->values[i] = unquoted(i, name, line->value, arena);
        if (variables[i].flags & ONE_WORD && !is_one_word(section->values[i]))
            return fail(error, ERR_INVALID,
                        "%s must be one word of ASCII, with no comment after it",
                        variables[i].name);
    }
    return true;
}

/* Whether `heading` is like `profile NAME` or `services "NAME"`. */
static bool is_heading(const char *heading, const char *kind, const char *name)
{
    struct arena scratch = {0};
    struct strings words;
    struct error ignored;
    bool split = login_split_words(heading, &words, &scratch, &ignored);
    bool is =
        split && words.count == 2 && !strcmp(words.items[0], kind) && !strcmp(words.items[1], name);
    arena_free(&scratch);
    return is;
}

enum file_kind {
    OUR_FILE,
    AWS_CONFIG,
    AWS_KEYS
};

static bool is_profile(const char *heading, const char *profile, enum file_kind kind)
{
    if (!strcmp(heading, profile))
        return kind != AWS_CONFIG || !strcmp(profile, "default");
    return kind != AWS_KEYS && is_heading(heading, "profile", profile);
}

static bool read_section(struct section *section, const struct login_file *file,
                         const char *profile, enum file_kind kind, struct arena *arena,
                         struct error *error)
{
    *section = (struct section){0};
    for (size_t i = 0; i < file->count; i++) {
        if (!is_profile(file->lines[i].section, profile, kind))
            continue;
        section->found = true;
        if (!read_line(section, &file->lines[i], kind == OUR_FILE, arena, error))
            return false;
    }
    return true;
}

static bool read_services(struct section *profile, const char *name, const struct login_file *file,
                          struct error *error)
{
    bool found = !name;
    for (size_t i = 0; name && i < file->count; i++) {
        const struct login_line *line = &file->lines[i];
        if (!is_heading(line->section, "services", name))
            continue;
        found = true;
        if (!strcmp(line->parent, "s3") && !strcmp(line->name, "endpoint_url"))
            profile->values[AWS_ENDPOINT_URL_S3] = line->value;
    }
    if (!found)
        return fail(error, ERR_INVALID, "the profile's section [services %s] is missing", name);
    return true;
}

static void forget_login(const char **values)
{
    for (size_t i = 0; i < COUNT(login_variables); i++)
        values[login_variables[i]] = NULL;
}

static bool has_key(const char *const *values)
{
    return unless_empty(values[AWS_ACCESS_KEY_ID]) || unless_empty(values[AWS_SECRET_ACCESS_KEY]);
}

static bool has_login(const char *const *values)
{
    return has_key(values) || unless_empty(values[KERNCACHE_CREDENTIAL_PROCESS]);
}

/* A session token is good only with the keys that it was issued with. */
static void override(const char **values, const struct section *section)
{
    if (has_key(section->values))
        values[AWS_SESSION_TOKEN] = NULL;
    else if (has_login(section->values))
        forget_login(values);
    for (size_t i = 0; i < CREDENTIAL_COUNT; i++) {
        const char *value = section->values[i];
        bool stray_token =
            i == AWS_SESSION_TOKEN && unless_empty(value) && !has_key(section->values);
        if (value && !stray_token)
            values[i] = unless_empty(value);
    }
}

static const char *profile_of(const struct credentials *credentials)
{
    return first_set(credentials->values[AWS_PROFILE], "default");
}

bool credentials_parse(struct credentials *credentials, const char *text, struct arena *arena,
                       struct error *error)
{
    struct login_file file;
    struct section top, profile;
    if (!login_file_parse(&file, text, false, arena, error))
        return false;
    if (!read_section(&top, &file, "", OUR_FILE, arena, error))
        return false;
    override(credentials->values, &top);
    if (!read_section(&profile, &file, profile_of(credentials), OUR_FILE, arena, error))
        return false;
    if (!read_services(&profile, profile.services, &file, error))
        return false;
    override(credentials->values, &profile);
    credentials->profile_found = profile.found;
    return true;
}

static bool read_aws_file(struct section *profile, struct login_file *file,
                          const struct aws_file *source, const char *name, enum file_kind kind,
                          struct arena *arena, struct error *error)
{
    if (!login_file_parse(file, source->text, true, arena, error) ||
        !read_section(profile, file, name, kind, arena, error))
        return fail_within(error, "%s", source->path);
    return true;
}

/* AWS's order: a role, the credentials file's keys, a command, the config file's keys. The keys
 * beside a role are only for assuming it. */
static void take_login(const char **values, const struct section *config,
                       const struct section *keys)
{
    const char *command = unless_empty(first_set(keys->values[KERNCACHE_CREDENTIAL_PROCESS],
                                                 config->values[KERNCACHE_CREDENTIAL_PROCESS]));
    bool has_role = config->has_role || keys->has_role;
    forget_login(values);
    if (command && (has_role || !has_key(keys->values))) {
        values[KERNCACHE_CREDENTIAL_PROCESS] = command;
    } else if (!has_role) {
        const struct section *source = has_key(keys->values) ? keys : config;
        for (size_t i = 0; i < COUNT(login_variables); i++)
            values[login_variables[i]] = unless_empty(source->values[login_variables[i]]);
    }
}

bool credentials_add_profile(struct credentials *credentials, const struct aws_file *config,
                             const struct aws_file *keys, struct arena *arena, struct error *error)
{
    const char **values = credentials->values, *name = profile_of(credentials);
    struct login_file config_file, keys_file;
    struct section in_config, in_keys;
    if (!read_aws_file(&in_config, &config_file, config, name, AWS_CONFIG, arena, error))
        return false;
    if (!read_aws_file(&in_keys, &keys_file, keys, name, AWS_KEYS, arena, error))
        return false;
    if (!read_services(&in_config, first_set(in_keys.services, in_config.services), &config_file,
                       error))
        return fail_within(error, "%s", config->path);
    credentials->profile_found |= in_config.found || in_keys.found;
    if (!credentials->profile_found && strcmp(name, "default") != 0 && !has_login(values))
        return fail(error, ERR_INVALID, "the profile '%s' is neither in %s nor in %s", name,
                    config->path, keys->path);
    if (!has_login(values))
        take_login(values, &in_config, &in_keys);
    forget_login(in_config.values);
    forget_login(in_keys.values);
    values[AWS_REGION] = first_set(values[AWS_REGION], values[AWS_DEFAULT_REGION]);
    values[AWS_ENDPOINT_URL_S3] = first_set(values[AWS_ENDPOINT_URL_S3], values[AWS_ENDPOINT_URL]);
    for (size_t i = 0; i < CREDENTIAL_COUNT; i++)
        if (!values[i])
            values[i] = unless_empty(first_set(in_keys.values[i], in_config.values[i]));
    return true;
}

static bool is_passed_on(const char *assignment)
{
    for (size_t i = 0; i < CREDENTIAL_COUNT; i++)
        if (variables[i].flags & PASSED_ON && starts_with(assignment, variables[i].name) &&
            assignment[strlen(variables[i].name)] == '=')
            return true;
    return false;
}

struct strings credentials_environment(const struct credentials *credentials, struct arena *arena)
{
    struct strings list = {0};
    for (char **assignment = environ; assignment && *assignment; assignment++)
        if (!is_passed_on(*assignment))
            strings_add(arena, &list, *assignment);
    for (size_t i = 0; i < CREDENTIAL_COUNT; i++)
        if (variables[i].flags & PASSED_ON && credentials->values[i])
            strings_add(arena, &list,
                        arena_printf(arena, "%s=%s", variables[i].name, credentials->values[i]));
    return list;
}

static const struct credentials *take_from_environment(void)
{
    static struct credentials taken;
    static struct arena arena;
    static bool is_taken;
    for (size_t i = 0; !is_taken && i < CREDENTIAL_COUNT; i++) {
        char *value = getenv(variables[i].name);
        if (!value)
            continue;
        /* A variable that was set from a file often ends in a newline. */
        taken.values[i] = unless_empty(arena_strndup(&arena, value, strcspn(value, "\r\n")));
        if (!(variables[i].flags & ERASED))
            continue;
        explicit_bzero(value, strlen(value)); /* /proc/PID/environ shows these very bytes */
        unsetenv(variables[i].name);
    }
    is_taken = true;
    return &taken;
}

bool credentials_load(struct credentials *credentials, const char *text, struct arena *arena,
                      struct error *error)
{
    *credentials = *take_from_environment();
    return credentials_parse(credentials, text, arena, error);
}
