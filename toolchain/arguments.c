#include "toolchain/arguments.h"

#include "base/text.h"
#include "toolchain/family.h"

#include <ctype.h>

static bool defines_macro(const char *argument, const char *previous)
{
    return family_any_lists(LIST_JOINED_DEFINE_OPTIONS, argument) ||
           family_any_lists(LIST_DEFINE_OPTIONS, previous) ||
           (strstr(argument, ",-D") || strstr(argument, "=-D"));
}

static bool starts_path(const char *at)
{
    return *at == '/' || starts_with(at, "../") || !strcmp(at, "..");
}

bool argument_next_path(const char *argument, const char *previous, struct argument_span *span)
{
    if (defines_macro(argument, previous))
        return false;
    size_t at = span->start + span->size;
    if (*argument != '-') {
        size_t start = *argument == '@';
        *span = (struct argument_span){.start = start, .size = strlen(argument) - start};
        return at == 0 && starts_path(argument + span->start);
    }
    /* Each field, between commas and equals signs, is a path, or an option's name and then one. */
    for (; argument[at]; at += strcspn(argument + at, ",=")) {
        at += argument[at] == ',' || argument[at] == '=';
        if (argument[at] == '-')
            while (argument[at] == '-' || isalpha((unsigned char)argument[at]))
                at++;
        if (starts_path(argument + at)) {
            *span = (struct argument_span){.start = at, .size = strcspn(argument + at, ",=")};
            return true;
        }
    }
    return false;
}

static bool field_records_paths(const char *field)
{
    return family_any_lists(LIST_PATH_RECORDING_OPTIONS, field) &&
           !family_any_lists(LIST_NOT_PATH_RECORDING_OPTIONS, field);
}

bool argument_records_paths(const char *argument)
{
    /* Also within -Xcompiler=-O2,-g and the like. */
    char field[32];
    for (const char *at = argument; *argument == '-' && *at;) {
        size_t size = strcspn(at, ",= "), kept = size < sizeof field ? size : sizeof field - 1;
        *(char *)mempcpy(field, at, kept) = '\0';
        if (field_records_paths(field))
            return true;
        at += size + (at[size] != '\0');
    }
    return false;
}

bool argument_maps_paths(const char *argument)
{
    return strstr(argument, "-prefix-map=");
}

bool argument_is_source(const char *path)
{

    const char *extension = strrchr(path, '.');
    return extension && family_any_lists(LIST_SOURCE_EXTENSIONS, extension);
}

bool argument_wants_native_cpu(const char *argument)
{
    return strstr(argument, "-march=native") || strstr(argument, "-mtune=native") ||
           strstr(argument, "-mcpu=native");
}

bool argument_wants_native_gpu(const char *argument, const char *previous)
{
    return family_any_lists(LIST_NATIVE_GPU_OPTIONS, argument) ||
           (family_any_lists(LIST_GPU_OPTIONS, previous) && !strcmp(argument, "native"));
}

bool argument_ignores_folder(const char *argument, const char *previous)
{
    static const char *const pass_on[] = {"-Wl,*", "-Wa,*", "-Wp,*", NULL};
    if (family_any_lists(LIST_WORD_OPTIONS, previous) ||
        family_any_lists(LIST_PATHLESS_OPTIONS, argument))
        return true;
    if (starts_with(argument, "-W"))
        return !matches_any(argument, pass_on);
    return starts_with(argument, "-f") && !strpbrk(argument, "=, ") &&
           !starts_with(argument, "-fprofile");
}
