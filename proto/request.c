#include "proto/request.h"

#include "base/text.h"
#include "proto/manifest.h"
#include "proto/slots.h"

bool request_check(const Wire__Request *request, struct error *error)
{
    if (!request)
        return fail(error, ERR_PROTOCOL, "the request is missing");
    if (request->kind < WIRE__KIND__KIND_MODULE || request->kind > WIRE__KIND__KIND_GROUP)
        return fail(error, ERR_PROTOCOL, "the kind of request, %d, is unknown", request->kind);
    if (request->n_sources > MAX_SOURCES)
        return fail(error, ERR_LIMIT, "%zu sources and headers are over the limit of %d",
                    request->n_sources, MAX_SOURCES);
    size_t size = wire__request__get_packed_size(request);
    if (size > MAX_REQUEST_BYTES)
        return fail(error, ERR_LIMIT, "a request of %zu bytes is over the limit of %d", size,
                    MAX_REQUEST_BYTES);
    if (strlen(request->name) > MAX_NAME_BYTES)
        return fail(error, ERR_LIMIT, "a name is over the limit of %d bytes", MAX_NAME_BYTES);
    if (request->kind == WIRE__KIND__KIND_MODULE && !is_plain_name(request->name))
        return fail(error, ERR_INVALID, "the name '%s' is not a plain file name", request->name);
    bool runs = request->n_commands > 0;
    for (size_t i = 0; i < request->n_commands; i++)
        runs &= request->commands[i]->n_argv > 0;
    if (!runs && request->kind != WIRE__KIND__KIND_GROUP)
        return fail(error, ERR_PROTOCOL, "the request lacks a command");
    for (size_t i = 0; i < request->n_sources; i++) {
        const Wire__Source *source = request->sources[i];
        if (!is_plain_path(source->name) || source->digest.len != DIGEST_SIZE)
            return fail(error, ERR_INVALID, "the source '%s' needs a relative name and a digest",
                        source->name);
    }
    return true;
}

bool context_check(const Wire__Context *context, const Wire__Request *request, struct error *error)
{
    if (!context || context->n_contents != request->n_sources)
        return fail(error, ERR_PROTOCOL, "the request's sources were not all sent");
    if (context->n_slots < SLOT_ARGUMENT || context->n_slots > MAX_SLOTS)
        return fail(error, ERR_LIMIT, "a request has %d to %d slots, not %zu", SLOT_ARGUMENT,
                    MAX_SLOTS, context->n_slots);
    for (size_t i = 0; i < context->n_slots; i++)
        if (*context->slots[i] && *context->slots[i] != '/')
            return fail(error, ERR_PROTOCOL, "the slot '%s' is not absolute", context->slots[i]);
    for (size_t i = 0; i < context->n_aliases; i++)
        if (request->n_commands != 1 ||
            context->aliases[i]->argument >= request->commands[0]->n_argv)
            return fail(error, ERR_PROTOCOL, "an alias names no word of the command");
    return true;
}

static bool manifest_check(const Wire__Product *product, struct error *error)
{
    struct manifest_reader reader;
    struct row row;
    manifest_open(&reader, product);
    for (size_t count = 1; manifest_next(&reader, &row); count++)
        if (count > MAX_MANIFEST_ROWS)
            return fail(error, ERR_LIMIT, "the manifest has over %d rows", MAX_MANIFEST_ROWS);
    if (reader.malformed)
        return fail(error, ERR_PROTOCOL, "the manifest is malformed");
    return true;
}

bool outputs_check(const Wire__Product *product, struct error *error)
{
    if (!product)
        return fail(error, ERR_PROTOCOL, "the build's product is missing");
    if (product->n_outputs > MAX_OUTPUTS)
        return fail(error, ERR_LIMIT, "%zu files are over the limit of %d for one entry",
                    product->n_outputs, MAX_OUTPUTS);
    if (product->printed.len > MAX_DIAGNOSTIC_BYTES ||
        product->diagnostics.len > MAX_DIAGNOSTIC_BYTES)
        return fail(error, ERR_LIMIT, "the messages are over the limit of %d bytes",
                    MAX_DIAGNOSTIC_BYTES);
    for (size_t i = 0; i < product->n_outputs; i++) {
        const char *name = product->outputs[i]->name;
        if (!is_plain_name(name))
            return fail(error, ERR_INVALID, "the name '%s' is not a plain file name", name);
        for (size_t j = 0; j < i; j++)
            if (!strcmp(name, product->outputs[j]->name))
                return fail(error, ERR_INVALID, "two files are called '%s'", name);
    }
    return true;
}

bool product_check(const Wire__Product *product, struct error *error)
{
    if (!outputs_check(product, error))
        return false;
    return manifest_check(product, error);
}

static void hash_list(hasher_t *hasher, char *const *items, size_t count)
{
    hasher_number(hasher, count);
    for (size_t i = 0; i < count; i++)
        hasher_text(hasher, items[i]);
}

struct digest request_key(const Wire__Request *request)
{
    hasher_t hasher;
    hasher_start(&hasher);
    hasher_text(&hasher, "kerncache key 1");
    hasher_number(&hasher, request->kind);
    hasher_text(&hasher, request->name);
    hasher_number(&hasher, request->n_commands);
    for (size_t i = 0; i < request->n_commands; i++)
        hash_list(&hasher, request->commands[i]->argv, request->commands[i]->n_argv);
    hash_list(&hasher, request->environment, request->n_environment);
    hasher_number(&hasher, request->n_sources);
    for (size_t i = 0; i < request->n_sources; i++) {
        hasher_text(&hasher, request->sources[i]->name);
        hasher_field(&hasher, request->sources[i]->digest.data, request->sources[i]->digest.len);
    }
    hasher_number(&hasher, request->n_facts);
    for (size_t i = 0; i < request->n_facts; i++) {
        hasher_text(&hasher, request->facts[i]->name);
        hasher_text(&hasher, request->facts[i]->value);
    }
    return hasher_finish(&hasher);
}

struct digest product_build_digest(const Wire__Product *product, const struct digest *key)
{
    hasher_t hasher;
    hasher_start(&hasher);
    hasher_text(&hasher, "kerncache build 1");
    hasher_field(&hasher, key, sizeof *key);
    hasher_number(&hasher, product->build_id);
    hasher_number(&hasher, product->cost_ms); /* all that sets a build of release 0.1 apart */
    struct digest manifest = manifest_digest(product);
    hasher_field(&hasher, &manifest, sizeof manifest);
    for (size_t i = 0; i < product->n_outputs; i++)
        hasher_field(&hasher, product->outputs[i]->digest.data, product->outputs[i]->digest.len);
    return hasher_finish(&hasher);
}

bool product_has_rows(const Wire__Product *product)
{
    return product->n_manifest || product->conditions.len;
}

const char *request_fact(const Wire__Request *request, const char *name)
{
    for (size_t i = 0; i < request->n_facts; i++)
        if (!strcmp(request->facts[i]->name, name))
            return request->facts[i]->value;
    return NULL;
}

const char *environment_value(char *const *items, size_t count, const char *name)
{
    size_t size = strlen(name);
    for (size_t i = 0; i < count; i++)
        if (!strncmp(items[i], name, size) && items[i][size] == '=')
            return items[i] + size + 1;
    return NULL;
}

bool variable_is_inherited(const char *variable)
{
    return starts_with(variable, "PATH=") || starts_with(variable, "HOME=");
}

bool variable_is_unkeyed(const char *variable)
{
    return variable_is_inherited(variable) || starts_with(variable, "TMPDIR=");
}

const char *request_program(const Wire__Request *request)
{
    return request->n_commands ? path_name(request->commands[request->n_commands - 1]->argv[0])
                               : request->name;
}
