/* Whether a variant's hints suit its arguments. A suffix counts the kernel's constants and a
 * signature leaves them out, so a constant shifts each later hint to a later argument. The header
 * does not say where the constants stood: a hint on an unlikely type is one of the few signs. */
#include "kernel-tools/link/link.h"

#include "base/text.h"

static const char *const POINTERS[] = {"CUdeviceptr", "hipDeviceptr_t", NULL};
static const char *const DESCRIPTORS[] = {"CUtensorMap", "TDMDescriptor", NULL};
static const char *const FLOATS[] = {"float",        "double",      "const float",
                                     "const double", "long double", NULL};

bool is_floating(const char *type)
{
    return matches_any(type, FLOATS);
}

static bool can_hold(const char *type, enum hint hint)
{
    if (strchr(type, '*') || matches_any(type, POINTERS))
        return hint == HINT_MULTIPLE;
    return !matches_any(type, DESCRIPTORS);
}

/* "64x1_warps4xstages3" lists two values: the constants, and a 1 for each argument that equals 1.
 * An algorithm of another form may stand for any number of constants. */
static bool may_have_constants(const struct signature *signature, const char *algorithm)
{
    const char *end = strstr(algorithm, "_warps");
    if (!end)
        return true;
    size_t values = end > algorithm, ones = 0;
    for (const char *at = algorithm; at < end; at++)
        values += *at == 'x';
    for (size_t i = 0; i < signature->count; i++)
        ones += signature->items[i].hint == HINT_ONE;
    return values > ones;
}

static bool check_hint(const struct argument *argument, bool may_be_shifted, struct error *error)
{
    const char *claim = argument->hint == HINT_ONE ? "equals 1" : "is a multiple of 16";
    bool possible = can_hold(argument->type, argument->hint);
    if (!possible && !may_be_shifted)
        return fail(error, ERR_INVALID,
                    "the suffix says that '%s %s' %s, which cannot be tested on that type: compile "
                    "the variant without that hint",
                    argument->type, argument->name, claim);
    if (may_be_shifted && (!possible || is_floating(argument->type)))
        return fail(error, ERR_INVALID,
                    "the suffix says that '%s %s' %s. If you gave it that hint, compile the "
                    "variant without it, as it is of no use on that type. If you did not, %s",
                    argument->type, argument->name, claim, CONSTANTS_LAST);
    return true;
}

bool hints_check(const struct signature *signature, const char *algorithm, struct error *error)
{
    bool constants = may_have_constants(signature, algorithm), may_be_shifted = false;
    for (size_t i = 0; i < signature->count; i++) {
        /* Only an index without a hint can be a constant's. */
        if (!signature->items[i].hint)
            may_be_shifted = constants;
        else if (!check_hint(&signature->items[i], may_be_shifted, error))
            return false;
    }
    return true;
}
