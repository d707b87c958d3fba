/* Up to Triton 3.6 a suffix is dense: it lists every parameter's index, compile-time constants
 * included. Later it is sparse: it lists only those with a hint. "0d12d" can be either, but not for
 * the same number of arguments: dense, it allows at most 3, and sparse it needs at least 13. */
#include "kernel-tools/link/link.h"

#include "base/text.h"

#include <stdlib.h>

const char CONSTANTS_LAST[] = "a compile-time constant before a hinted argument shifts the hint; "
                              "put the kernel's constants last";

static enum hint take_hint(const char **at)
{
    return **at == HINT_ONE || **at == HINT_MULTIPLE ? (enum hint) * (*at)++ : HINT_NONE;
}

static bool take_index(const char **at, size_t index)
{
    char digits[24];
    int size = snprintf(digits, sizeof digits, "%zu", index);
    if (!starts_with(*at, digits))
        return false;
    *at += size;
    return true;
}

static bool is_dense(const char *suffix, size_t arguments)
{
    size_t listed = 0;
    for (; take_index(&suffix, listed); listed++)
        take_hint(&suffix);
    return !*suffix && listed >= arguments;
}

static bool set_hint(struct signature *signature, size_t index, enum hint hint, struct error *error)
{
    if (index >= signature->count)
        return fail(error, ERR_INVALID,
                    "the suffix has a hint for index %zu, but the signature has %zu argument%s: %s",
                    index, signature->count, signature->count == 1 ? "" : "s", CONSTANTS_LAST);
    signature->items[index].hint = hint;
    return true;
}

static bool parse_dense(const char *at, struct signature *signature, struct error *error)
{
    for (size_t index = 0; take_index(&at, index); index++) {
        enum hint hint = take_hint(&at);
        if (hint && !set_hint(signature, index, hint, error))
            return false;
    }
    return true;
}

static bool parse_sparse(const char *suffix, struct signature *signature, struct error *error)
{
    size_t least = 0;
    for (const char *at = suffix; *at;) {
        size_t index = strtoul(at, NULL, 10);
        enum hint hint = take_index(&at, index) ? take_hint(&at) : HINT_NONE;
        if (!hint || index < least)
            return fail(error, ERR_INVALID,
                        "suffix '%s' lists neither all %zu arguments, like 0d1d23, nor rising "
                        "indices that each have a c or d, like 0d1d",
                        suffix, signature->count);
        if (!set_hint(signature, index, hint, error))
            return false;
        least = index + 1;
    }
    return true;
}

bool suffix_parse(const char *suffix, struct signature *signature, struct error *error)
{
    return is_dense(suffix, signature->count) ? parse_dense(suffix, signature, error)
                                              : parse_sparse(suffix, signature, error);
}
