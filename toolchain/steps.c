#include "toolchain/steps.h"

#include "base/text.h"
#include "toolchain/family.h"

bool step_is_known(const char *name)
{
    static const char *const steps[] = {"cc1*",  "f951",     "lto1",    "lto-wrapper", "collect2",
                                        "as",    "ld",       "ld.*",    "gold",        "lld",
                                        "lld-*", "mold",     "objcopy", "fatbinary",   "nvlink",
                                        "cicc",  "cudafe++", "clang-*", NULL};
    /* A name may start with a target: x86_64-linux-gnu-as. */
    const char *hyphen = strrchr(name, '-');
    return matches_any(name, steps) || (hyphen && matches_any(hyphen + 1, steps)) ||
           family_named(name) != &family_unknown;
}
