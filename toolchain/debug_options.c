#include "toolchain/debug_options.h"

#include "base/text.h"
#include "toolchain/arguments.h"
#include "toolchain/family.h"

static const char *const to_host_compiler[] = {"-Xcompiler", "--compiler-options", NULL};
static const char *const joined_to_host_compiler[] = {"-Xcompiler=*", "--compiler-options=*", NULL};

/* Returns the option, or what stands in its place. */
static char *read_option(struct arena *arena, struct debug_options *options, char *option)
{
    if (family_any_lists(LIST_MAPPED_DEBUG_OPTIONS, option)) {
        options->host = true;
        return "-g0";
    }
    if (family_any_lists(LIST_DEVICE_DEBUG_OPTIONS, option)) {
        options->device = true;
        return "-g0";
    }
    if (starts_with(option, "-ffile-prefix-map=") || starts_with(option, "-fdebug-prefix-map=")) {
        const char *old = strchr(option, '=') + 1;
        ARENA_PUSH(arena, options->mapped.items, options->mapped.count,
                   arena_strndup(arena, old, strcspn(old, "=")));
    } else if (!starts_with(option, "-fmacro-prefix-map=")) {
        options->other_maps |= argument_maps_paths(option);
    }
    return option;
}

static char *read_list(struct arena *arena, struct debug_options *options, const char *list)
{
    struct strings fields = strings_split(arena, list, ',');
    for (size_t i = 0; i < fields.count; i++)
        fields.items[i] = read_option(arena, options, fields.items[i]);
    return strings_join(arena, fields.items, fields.count, ",");
}

static bool hands_on(const char *option)
{
    return (starts_with(option, "-X") || ends_with(option, "-options")) && !strchr(option, '=');
}

static char *read_word(struct arena *arena, struct debug_options *options, char *word,
                       const char *previous)
{
    if (*word != '-')
        return word;
    if (matches_any(previous, to_host_compiler))
        return read_list(arena, options, word);
    if (hands_on(previous)) {
        options->other_maps |= argument_maps_paths(word);
        return word;
    }
    if (!matches_any(word, joined_to_host_compiler))
        return read_option(arena, options, word);
    const char *list = strchr(word, '=') + 1;
    return arena_printf(arena, "%.*s%s", (int)(list - word), word, read_list(arena, options, list));
}

struct debug_options debug_options_read(struct arena *arena, struct strings arguments)
{
    struct debug_options options = {0};
    for (size_t i = 0; i < arguments.count; i++) {
        char *word =
            read_word(arena, &options, arguments.items[i], i ? arguments.items[i - 1] : "");
        ARENA_PUSH(arena, options.without.items, options.without.count, word);
    }
    return options;
}
