#include "client/preload/child_environment.h"

#include "base/preload.h"
#include "base/text.h"
#include "base/units.h"

size_t list_count(char *const *list)
{
    size_t count = 0;
    while (list && list[count])
        count++;
    return count;
}

const char *environment_find(char *const *environment, const char *name)
{
    size_t size = strlen(name);
    for (; environment && *environment; environment++)
        if (**environment == *name && !strncmp(*environment, name, size) &&
            (*environment)[size] == '=')
            return *environment + size + 1;
    return NULL;
}

bool environment_switch_is_on(char *const *environment, const char *name)
{
    return switch_is_on(environment_find(environment, name));
}

bool environment_is_made_up(const char *made_up, const char *variable)
{
    for (const char *at = made_up; at && *at; at += *at == ':') {
        size_t size = strcspn(at, ":");
        if (*at == *variable && !strncmp(at, variable, size) && !variable[size])
            return true;
        at += size;
    }
    return false;
}

size_t environment_copy(char **out, char *const *environment, char *preload, bool keep_made_up)
{
    const char *made_up = keep_made_up ? NULL : environment_find(environment, SHELL_VARIABLES);
    size_t count = 0;
    for (; environment && *environment; environment++) {
        char *variable = starts_with(*environment, PRELOAD_PREFIX) ? preload : *environment;
        if (variable && !environment_is_made_up(made_up, variable))
            out[count++] = variable;
    }
    out[count] = NULL;
    return count;
}
