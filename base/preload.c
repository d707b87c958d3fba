#include "base/preload.h"

#include <string.h>

#define SEPARATORS ": " /* as the loader has them */

const char *preload_find_own(const char *list, size_t *size)
{
    const char *name = strstr(list, "/" PRELOAD_NAME);
    if (!name)
        return NULL;
    const char *start = name;
    while (start > list && !strchr(SEPARATORS, start[-1]))
        start--;
    *size = (size_t)(name - start) + strlen("/" PRELOAD_NAME);
    return start;
}

char *preload_copy_others(char *out, const char *list)
{
    char *end = out;
    size_t size;
    for (const char *own; (own = preload_find_own(list, &size));) {
        end = mempcpy(end, list, (size_t)(own - list));
        list = own + size;
        if (end > out)
            end--; /* the separator before the library */
        else if (*list)
            list++;
    }
    return stpcpy(end, list);
}
