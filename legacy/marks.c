#include "legacy/marks.h"

#include "base/text.h"
#include "proto/request.h"
#include "toolchain/named_outputs.h"

bool legacy_recorded(const Wire__Request *request, const Wire__Product *product)
{
    return !product->rules && request->kind != WIRE__KIND__KIND_GROUP;
}

/* Whether a command's entry has a file with the name that ends `template`. Output.name is a number,
 * a hyphen, and at most 200 bytes of the file's name. */
static bool has_output(const Wire__Product *product, const char *template)
{
    const char *name = path_name(template);
    if (strchr(name, '$')) /* a slot or a quoted dollar sign: any output may be the one */
        return product->n_outputs > 0;
    for (size_t i = 0; i < product->n_outputs; i++) {
        const char *hyphen = strchr(product->outputs[i]->name, '-');
        if (hyphen && !strncmp(hyphen + 1, name, 200))
            return true;
    }
    return false;
}

static bool is_no_file(const char *template)
{
    return !strcmp(template, "-") || ends_with(template, "/null");
}

static size_t count_outputs(const Wire__Product *product, Wire__Output__Role role)
{
    size_t count = 0;
    for (size_t i = 0; i < product->n_outputs; i++)
        count += product->outputs[i]->role == role;
    return count;
}

/* An output that another process removed during the build was left out of the entry. */
static const char *lacks_output(const Wire__Request *request, const Wire__Product *product)
{
    if (request->kind != WIRE__KIND__KIND_COMMAND || !request->n_commands)
        return NULL;
    const Wire__Command *command = request->commands[0];
    struct named_outputs named = named_outputs_read(command->argv + 1, command->n_argv - 1);
    if (request_fact(request, FACT_OPAQUE) && !(named.output && named.sources)) {
        bool silent = !product->printed.len && !product->diagnostics.len;
        return silent && !product->n_outputs ? "it has no output" : NULL;
    }
    if (named.output && !is_no_file(named.output) && !has_output(product, named.output))
        return "it lacks the output that its command names";
    if (!named.output && count_outputs(product, WIRE__OUTPUT__ROLE__PLAIN) < named.unnamed)
        return "it lacks an output of its command";
    const char *depfile = request_fact(request, FACT_DEPFILE);
    if (depfile && named.depfile && !is_no_file(depfile) && !has_output(product, depfile) &&
        !count_outputs(product, WIRE__OUTPUT__ROLE__DEPFILE))
        return "it lacks the depfile that its command names";
    return NULL;
}

/* A file that the command only touched, or that another process had just truncated, was stored as
 * empty. -fstack-usage rightly leaves an empty file for a source without functions. */
static const char *has_empty_output(const Wire__Request *request, const Wire__Product *product)
{
    (void)request;
    for (size_t i = 0; i < product->n_outputs; i++)
        if (!product->outputs[i]->size && !ends_with(product->outputs[i]->name, ".su"))
            return "it has an empty output";
    return NULL;
}

const char *legacy_mark(const Wire__Request *request, const Wire__Product *product)
{
    static const char *(*const marks[])(const Wire__Request *, const Wire__Product *) = {
        lacks_output,
        has_empty_output,
    };
    if (!legacy_recorded(request, product))
        return NULL;
    for (size_t i = 0; i < COUNT(marks); i++) {
        const char *mark = marks[i](request, product);
        if (mark)
            return mark;
    }
    return NULL;
}
