#include "toolchain/movable.h"

#include "base/text.h"
#include "toolchain/arguments.h"
#include "toolchain/family.h"

#include <limits.h>

/* The program that reads an option, and the options that lead there. */
static const struct option_reader {
    enum family_list pass_on, options;
} tools[] = {
    {.pass_on = LIST_TO_DRIVER_OPTIONS, .options = LIST_MOVABLE_OPTIONS},
    {.pass_on = LIST_TO_LINKER_OPTIONS, .options = LIST_MOVABLE_LINKER_OPTIONS},
    {.pass_on = LIST_TO_STEP_OPTIONS, .options = LIST_MOVABLE_STEP_OPTIONS},
};

static bool has_path(const char *word)
{
    struct argument_span span = {0};
    return argument_next_path(word, "", &span);
}

/* argument_next_path() ends a path at a comma or an equals sign, but the tool reads on. */
static bool has_one_whole_path(const char *word)
{
    struct argument_span span = {0};
    return !argument_next_path(word, "", &span) || !word[span.start + span.size];
}

/* -MT writes its value unquoted, but a hit quotes each slot's value for make. */
static bool is_plain_target(const char *target)
{
    return !has_path(target) || !strpbrk(target, " \t#$");
}

static bool is_movable_map(const char *word)
{
    const char *from = strchr(word, '=') + 1, *to = strchr(from, '=');
    return to && !strchr(to + 1, '=') && !strchr(from, ',');
}

static bool is_movable_option(const struct option_reader *tool, const char *word)
{
    if (family_any_lists(tool->options, word) && !has_path(word))
        return !family_any_lists(LIST_UNMOVABLE_OPTIONS, word);
    if (tool->options == LIST_MOVABLE_LINKER_OPTIONS)
        return family_any_lists(LIST_MOVABLE_LINKER_PATH_OPTIONS, word) && has_one_whole_path(word);
    if (family_any_lists(LIST_PREFIX_MAP_OPTIONS, word))
        return is_movable_map(word);
    if (starts_with(word, "-MT") && !is_plain_target(word + 3))
        return false;
    return tool->options == LIST_MOVABLE_OPTIONS &&
           family_any_lists(LIST_MOVABLE_PATH_OPTIONS, word) && has_one_whole_path(word);
}

/* `list` is what an option such as -Wl, or -Xcompiler hands to `tool`. */
static bool is_movable_list(const struct option_reader *tool, const char *list)
{
    if (strchr(list, '/') && (strpbrk(list, " '\"\\") || strstr(list, "-MT")))
        return false;
    for (const char *at = list; *at;) {
        char field[PATH_MAX];
        size_t size = strcspn(at, ", '\"");
        if (size >= sizeof field)
            return false;
        *(char *)mempcpy(field, at, size) = '\0';
        if (*field == '-' && !is_movable_option(tool, field))
            return false;
        /* A response file, or a value such as that of "--defsym,x=/a/b". */
        if (*field == '@' || (*field != '-' && strchr(field, '=') && strchr(field, '/')))
            return false;
        at += size + (at[size] != '\0');
    }
    return true;
}

/* The tool to which the option in `word` passes its value. Sets `*joined` to the value, if `word`
 * holds that too. */
static const struct option_reader *passes_on(const char *word, const char **joined)
{
    char name[32];
    size_t size = strcspn(word, ",=");
    if (size >= sizeof name)
        return NULL;
    *(char *)mempcpy(name, word, size) = '\0';
    *joined = word[size] ? word + size + 1 : NULL;
    for (size_t i = 0; i < COUNT(tools); i++)
        if (family_any_lists(tools[i].pass_on, name))
            return &tools[i];
    return NULL;
}

bool arguments_are_movable(char *const *arguments, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const char *word = arguments[i], *list;
        if (*word != '-' || !word[1])
            continue;
        const char *next = i + 1 < count ? arguments[i + 1] : "";
        if (!strcmp(word, "-mllvm") && family_any_lists(LIST_MOVABLE_LLVM_OPTIONS, next)) {
            i++;
            continue;
        }
        const struct option_reader *tool = passes_on(word, &list);
        if (tool && !list) {
            list = next;
            i++;
        }
        if (tool ? !is_movable_list(tool, list) : !is_movable_option(&tools[0], word))
            return false;
        if (!strcmp(word, "-MT") && !is_plain_target(next))
            return false;
    }
    return true;
}

bool folder_name_is_movable(const char *name, bool through_shell)
{
    for (const char *at = name; *at; at++)
        if ((unsigned char)*at < ' ' || *at == '\\' || *at == '"')
            return false;
    return !through_shell || !strpbrk(name, "$#`',");
}
