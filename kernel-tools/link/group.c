/* Sorts variants into kernels and algorithms, and refuses those that cannot share a library. */
#include "kernel-tools/link/link.h"

#include <string.h>
#include <uthash.h>

/* A C name that the library will define. */
struct name_owner {
    const struct variant *by;
    UT_hash_handle hh;
};

struct grouper {
    struct arena *arena;
    struct error *error;
    struct library *library;
    const char *prefix;
    struct name_owner *reserved;
};

static bool reserve_name(struct grouper *grouper, const struct variant *by, const char *before,
                         const char *symbol, const char *after)
{
    const char *name = arena_printf(grouper->arena, "%s%s%s", before, symbol, after);
    struct name_owner *entry;
    HASH_FIND_STR(grouper->reserved, name, entry);
    if (entry)
        return fail(grouper->error, ERR_INVALID, "duplicate: '%s' is also defined by %s:%zu", name,
                    entry->by->location.path, entry->by->location.line);
    if (!(entry = arena_alloc(grouper->arena, sizeof *entry)))
        return fail_memory(grouper->error);
    entry->by = by;
    HASH_ADD_KEYPTR(hh, grouper->reserved, name, strlen(name), entry);
    if (!entry->hh.tbl)
        return fail_memory(grouper->error);
    return true;
}

static bool reserve_launcher_names(struct grouper *grouper, const struct variant *by,
                                   const char *symbol)
{
    return reserve_name(grouper, by, "", symbol, "") &&
           reserve_name(grouper, by, "load_", symbol, "") &&
           reserve_name(grouper, by, "unload_", symbol, "");
}

static struct kernel *kernel_for(struct grouper *grouper, const struct variant *variant)
{
    struct library *library = grouper->library;
    for (size_t i = 0; i < library->count; i++)
        if (!strcmp(library->kernels[i].first->kernel, variant->kernel))
            return &library->kernels[i];
    struct kernel kernel = {arena_printf(grouper->arena, "%s%s", grouper->prefix, variant->kernel),
                            variant, variant->signature};
    kernel.signature.items = arena_copy(grouper->arena, variant->signature.items,
                                        variant->signature.count * sizeof(struct argument));
    ARENA_PUSH(grouper->arena, library->kernels, library->count, kernel);
    bool ok = reserve_launcher_names(grouper, variant, kernel.symbol) &&
              reserve_name(grouper, variant, "", kernel.symbol, "_default") &&
              reserve_name(grouper, variant, "", kernel.symbol, "_get_num_algos");
    return ok && !grouper->arena->failed ? &library->kernels[library->count - 1] : NULL;
}

static struct algorithm *algorithm_for(struct grouper *grouper, struct kernel *kernel,
                                       const struct variant *variant)
{
    for (size_t i = 0; i < kernel->count; i++)
        if (!strcmp(kernel->algorithms[i].variants[0]->algorithm, variant->algorithm))
            return &kernel->algorithms[i];
    struct algorithm algorithm = {
        arena_printf(grouper->arena, "%s_%s", kernel->symbol, variant->algorithm)};
    ARENA_PUSH(grouper->arena, kernel->algorithms, kernel->count, algorithm);
    bool ok = reserve_launcher_names(grouper, variant, algorithm.symbol);
    return ok && !grouper->arena->failed ? &kernel->algorithms[kernel->count - 1] : NULL;
}

static bool mismatch(const struct variant *variant, size_t index, const char *type,
                     const struct variant *other, struct error *error)
{
    const struct argument *argument = &variant->signature.items[index];
    return fail(error, ERR_INVALID,
                "signature mismatch: argument %zu of %s ('%s') is '%s' here, but '%s' in %s:%zu",
                index, variant->kernel, argument->name, argument->type, type, other->location.path,
                other->location.line);
}

/* Triton calls an argument that equals 1 an int32_t, whatever it is in other algorithms. */
static bool has_placeholder_type(const struct argument *argument)
{
    return argument->hint == HINT_ONE && !strcmp(argument->type, "int32_t");
}

static bool may_equal_one(const struct argument *argument)
{
    return is_floating(argument->type) ||
           (strstr(argument->type, "int") && !strchr(argument->type, '*'));
}

/* NAME(..., algo_id) passes the same arguments to every algorithm. */
static bool merge_signature(struct kernel *kernel, const struct variant *variant,
                            struct error *error)
{
    if (variant->signature.count != kernel->signature.count)
        return fail(error, ERR_INVALID,
                    "signature mismatch: %s has %zu arguments here, but %zu in %s:%zu",
                    variant->kernel, variant->signature.count, kernel->signature.count,
                    kernel->first->location.path, kernel->first->location.line);
    for (size_t i = 0; i < kernel->signature.count; i++) {
        struct argument *known = &kernel->signature.items[i];
        const struct argument *given = &variant->signature.items[i];
        if (has_placeholder_type(known) && may_equal_one(given))
            *known = *given;
        else if (strcmp(known->type, given->type) &&
                 !(has_placeholder_type(given) && may_equal_one(known)))
            return mismatch(variant, i, known->type, kernel->first, error);
    }
    return true;
}

static bool check_sibling(const struct variant *variant, const struct variant *other,
                          struct error *error)
{
    bool same_hints = true;
    for (size_t i = 0; i < variant->signature.count; i++) {
        const struct argument *known = &other->signature.items[i];
        if (strcmp(variant->signature.items[i].type, known->type))
            return mismatch(variant, i, known->type, other, error);
        same_hints &= variant->signature.items[i].hint == known->hint;
    }
    if (same_hints)
        return fail(
            error, ERR_INVALID,
            "duplicate: %s has the same algorithm and hints as %s:%zu, so it would never run; "
            "compile each element type under its own --out-name",
            variant->symbol, other->location.path, other->location.line);
    return true;
}

static bool add_variant(struct grouper *grouper, const struct variant *variant)
{
    if (!reserve_launcher_names(grouper, variant, variant->symbol))
        return false;
    struct kernel *kernel = kernel_for(grouper, variant);
    if (!kernel)
        return false;
    if (!merge_signature(kernel, variant, grouper->error))
        return false;
    struct algorithm *algorithm = algorithm_for(grouper, kernel, variant);
    if (!algorithm)
        return false;
    for (size_t i = 0; i < algorithm->count; i++)
        if (!check_sibling(variant, algorithm->variants[i], grouper->error))
            return false;
    ARENA_PUSH(grouper->arena, algorithm->variants, algorithm->count, variant);
    if (grouper->arena->failed)
        return false;
    /* The most hints first; among equals, the earlier header. */
    size_t at = algorithm->count - 1;
    for (; at && algorithm->variants[at - 1]->hints < variant->hints; at--)
        algorithm->variants[at] = algorithm->variants[at - 1];
    algorithm->variants[at] = variant;
    return true;
}

/* Kernels called add and add_kernels can share a library, so the table is the one to give way. */
static void name_table(struct grouper *grouper, struct kernel *kernel)
{
    const char *name = arena_printf(grouper->arena, "%s_kernels", kernel->symbol);
    struct name_owner *entry;
    HASH_FIND_STR(grouper->reserved, name, entry);
    kernel->table = entry ? NULL : name;
}

static bool check_backend(const struct variant *variant, const struct variant *first,
                          struct error *error)
{
    if (variant->backend == first->backend)
        return true;
    error_set(error, ERR_INVALID, "mixed back ends: %s here, but %s in %s:%zu",
              variant->backend->name, first->backend->name, first->backend_location.path,
              first->backend_location.line);
    return fail_at(error, variant->backend_location);
}

bool library_group(struct arena *arena, const struct variant_list *variants, const char *prefix,
                   struct library *library, struct error *error)
{
    if (!variants->count)
        return fail(error, ERR_INVALID, "there are no headers from triton.tools.compile to link");
    *library = (struct library){variants->items[0].backend};
    struct grouper grouper = {arena, error, library, prefix};
    bool ok = true;
    for (size_t i = 0; ok && i < variants->count; i++) {
        const struct variant *variant = &variants->items[i];
        ok = check_backend(variant, variants->items, error);
        if (ok && !add_variant(&grouper, variant))
            ok = fail_at(error, variant->location);
    }
    for (size_t i = 0; ok && i < library->count; i++)
        name_table(&grouper, &library->kernels[i]);
    HASH_CLEAR(hh, grouper.reserved);
    return arena->failed ? fail_memory(error) : ok;
}
