#include "toolchain/steps.h"

#include "base/text.h"
#include "toolchain/family.h"

bool step_is_known(const char *name)
{
    /* A name may start with a target: x86_64-linux-gnu-as. */
    const char *hyphen = strrchr(name, '-');
    return family_any_lists(LIST_STEPS, name) ||
           (hyphen && family_any_lists(LIST_STEPS, hyphen + 1)) ||
           family_named(name) != &family_unknown;
}
