#include "client/lib/api/request.h"

#include "base/text.h"

#include <stdlib.h>

static kc_request *new_request(Wire__Kind kind, const char *name)
{
    kc_request *request = calloc(1, sizeof *request);
    if (request) {
        request->kind = kind;
        wire__description__init(&request->description);
        request->name = name ? arena_strdup(&request->arena, name) : NULL;
    }
    return request;
}

static kc_status refuse(kc_request *request, const char *problem, const char *text)
{
    if (!request->error.code)
        error_set(&request->error, ERR_INVALID, problem, text);
    return KC_E_INVALID;
}

static kc_status status_of(const kc_request *request)
{
    return !request || request->arena.failed ? KC_E_MEMORY : KC_OK;
}

kc_request *kc_request_module(const char *name)
{
    return new_request(WIRE__KIND__KIND_MODULE, name);
}

kc_request *kc_request_nvrtc(void)
{
    kc_request *request = new_request(WIRE__KIND__KIND_MODULE, NULL);
    if (request)
        request->nvrtc = true;
    return request;
}

kc_request *kc_request_group(const char *space, const void *key, size_t key_size)
{
    kc_request *request = new_request(WIRE__KIND__KIND_GROUP, space);
    if (request && (!space || !*space || (!key && key_size)))
        refuse(request, "a group needs %s", "a namespace and a key");
    else if (request)
        request->key = digest_of(key, key_size);
    return request;
}

static kc_status add_source(kc_request *request, struct request_source source)
{
    if (request->kind != WIRE__KIND__KIND_MODULE)
        return refuse(request, "a group takes no source, such as %s", source.name);
    source.name = arena_strdup(&request->arena, source.name);
    ARENA_PUSH(&request->arena, request->sources, request->source_count, source);
    return status_of(request);
}

static bool is_for_nvrtc(kc_field field)
{
    return field == KC_INCLUDE_DIR || field == KC_FLAG || field == KC_COMPILER ||
           field == KC_LABEL || field == KC_NAME_EXPRESSION;
}

kc_status kc_request_add(kc_request *request, kc_field field, const char *value)
{
    if (!request)
        return KC_E_MEMORY;
    if (field < KC_SOURCE_FILE || (int)field >= FIELDS)
        return refuse(request, "a field is unknown to release %s", KERNCACHE_VERSION);
    if (!value || (!*value && field != KC_SUFFIX && field != KC_LABEL && field != KC_FLAG))
        return refuse(request, "%s is empty", "a path or name in the request");
    if (request->nvrtc && !is_for_nvrtc(field))
        return refuse(request, "NVRTC takes no file, library or suffix, such as %s", value);
    if (!request->nvrtc && field == KC_NAME_EXPRESSION)
        return refuse(request, "only NVRTC takes a name expression, such as %s", value);
    if (field == KC_SOURCE_FILE)
        return add_source(request, (struct request_source){.name = value});
    if (request->kind != WIRE__KIND__KIND_MODULE && field != KC_LABEL)
        return refuse(request, "a group takes no compiler's option, such as %s", value);
    if (*value || field != KC_FLAG || request->nvrtc)
        strings_add(&request->arena, &request->fields[field], value);
    return status_of(request);
}

static kc_status add_text(kc_request *request, const char *name, const void *text, size_t size,
                          bool header)
{
    if (!request)
        return KC_E_MEMORY;
    if (!name || !(request->nvrtc || is_plain_path(name)))
        return refuse(request, "the name '%s' is not a plain file name, nor a path made of them",
                      name ? name : "");
    if (!text && size)
        return refuse(request, "%s has a size but no text", name);
    for (size_t i = 0; i < request->source_count; i++)
        if (request->sources[i].text && !strcmp(request->sources[i].name, name))
            return refuse(request, "two sources or headers are called %s", name);
    return add_source(request,
                      (struct request_source){.name = name,
                                              .text = arena_copy(&request->arena, text, size),
                                              .size = size,
                                              .header = header});
}

kc_status kc_request_add_source(kc_request *request, const char *name, const void *text,
                                size_t size)
{
    return add_text(request, name, text, size, false);
}

kc_status kc_request_add_header(kc_request *request, const char *name, const void *text,
                                size_t size)
{
    return add_text(request, name, text, size, true);
}

kc_status kc_request_describe(kc_request *request, kc_style style, const char *name,
                              const char *value)
{
    static const Wire__Field__Style styles[] = {[KC_AS_TEXT] = WIRE__FIELD__STYLE__TEXT,
                                                [KC_AS_DIGEST] = WIRE__FIELD__STYLE__DIGEST,
                                                [KC_AS_DERIVED] = WIRE__FIELD__STYLE__DERIVED};
    if (!request)
        return KC_E_MEMORY;
    if ((size_t)style >= COUNT(styles) || !name || !*name || !value)
        return KC_E_INVALID;
    description_add(&request->arena, &request->description, styles[style], name, value);
    return status_of(request);
}

kc_status kc_request_set(kc_request *request, kc_option option, int on)
{
    if (!request)
        return KC_E_MEMORY;
    if (option < KC_RECACHE || (int)option >= OPTIONS)
        return refuse(request, "an option is unknown to release %s", KERNCACHE_VERSION);
    request->options[option] = on ? 1 : -1;
    return KC_OK;
}

void kc_request_free(kc_request *request)
{
    if (request)
        arena_free(&request->arena);
    free(request);
}

const char *request_field(const kc_request *request, kc_field field)
{
    const struct strings *values = &request->fields[field];
    return values->count ? values->items[values->count - 1] : NULL;
}
