#include "toolchain/program_name.h"

#include <string.h>

bool program_name_is_among(const char *name, const char *const *plain_names)
{
    const char *dash = strrchr(name, '-'), *end = name + strlen(name);
    if (dash && dash[1] && dash + 1 + strspn(dash + 1, "0123456789.") == end)
        end = dash;
    dash = memrchr(name, '-', end - name);
    const char *start = dash ? dash + 1 : name;
    size_t size = (size_t)(end - start);
    for (; *plain_names; plain_names++)
        if (!strncmp(start, *plain_names, size) && !(*plain_names)[size])
            return true;
    return false;
}
