#include "kernel-tools/link/link.h"

static json_t *hinted_names(const struct signature *signature, enum hint hint)
{
    json_t *names = json_array();
    for (size_t i = 0; i < signature->count; i++)
        if (signature->items[i].hint == hint)
            json_push(&names, json_string(signature->items[i].name));
    return names;
}

static json_t *algorithm_json(const struct algorithm *algorithm)
{
    json_t *variants = json_array();
    for (size_t i = 0; i < algorithm->count; i++) {
        const struct variant *variant = algorithm->variants[i];
        json_push(&variants, json_pack("{ss so so so}", "name", variant->symbol, "header",
                                       json_escaped(variant->location.path), "multiple_of_16",
                                       hinted_names(&variant->signature, HINT_MULTIPLE),
                                       "equal_to_1", hinted_names(&variant->signature, HINT_ONE)));
    }
    return json_pack("{ss so}", "name", algorithm->symbol, "variants", variants);
}

static json_t *kernel_json(const struct kernel *kernel)
{
    json_t *arguments = json_array(), *algorithms = json_array();
    for (size_t i = 0; i < kernel->signature.count; i++)
        json_push(&arguments, json_pack("{ss ss}", "name", kernel->signature.items[i].name, "type",
                                        kernel->signature.items[i].type));
    for (size_t i = 0; i < kernel->count; i++)
        json_push(&algorithms, algorithm_json(&kernel->algorithms[i]));
    return json_pack("{ss so so}", "name", kernel->symbol, "arguments", arguments, "algorithms",
                     algorithms);
}

json_t *library_json(const struct library *library)
{
    json_t *kernels = json_array();
    for (size_t i = 0; i < library->count; i++)
        json_push(&kernels, kernel_json(&library->kernels[i]));
    return json_pack("{ss so}", "backend", library->backend->name, "kernels", kernels);
}
