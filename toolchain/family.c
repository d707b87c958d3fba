#include "toolchain/family.h"

#include "base/text.h"
#include "toolchain/program_name.h"

enum {
    USUAL_MEMORY_GUESS = 256 << 20,
    USUAL_COST_GUESS_MS = 500
};

const struct compiler_family *const families[] = {
#define FAMILY(name) &family_##name,
#include "toolchain/families.def"
#undef FAMILY
    NULL};

const struct compiler_family family_unknown = {.name = "unknown"};

const char *const *family_list(const struct compiler_family *family, enum family_list list)
{
    static const char *const empty[] = {NULL};
    return family->lists[list] ? family->lists[list] : empty;
}

/* A hit compares each variable of the environment with each listed one. Two bytes rule out most. */
static inline bool starts_alike(const char *word, const char *text)
{
    return word[0] == text[0] && (word[1] == text[1] || word[1] == '*');
}

bool family_any_lists(enum family_list list, const char *text)
{

    for (size_t i = 0; families[i]; i++)
        for (const char *const *word = families[i]->lists[list]; word && *word; word++)
            if (starts_alike(*word, text) && matches_any(text, WORDS(*word)))
                return true;
    return false;
}

bool family_any_occurs(enum family_list list, const char *text)
{
    for (size_t i = 0; families[i]; i++)
        for (const char *const *word = families[i]->lists[list]; word && *word; word++)
            if (strstr(text, *word))
                return true;
    return false;
}

const struct compiler_family *family_named(const char *name)
{
    for (size_t i = 0; families[i]; i++)
        if (program_name_is_among(name, family_list(families[i], LIST_PROGRAMS)))
            return families[i];
    return &family_unknown;
}

/* Also finds the compiler behind a wrapper, as in NVCC="ccache nvcc". */
static bool is_named_in(const struct compiler_family *family, struct strings words)
{
    for (size_t i = 1; i < words.count; i++)
        if (ends_with(words.items[i], family->name))
            return true;
    return strstr(path_name(words.items[0]), family->name);
}

const struct compiler_family *family_for_module(enum language language, struct strings words)
{
    for (size_t i = 0; families[i]; i++)
        if (families[i]->host_option_prefix && is_named_in(families[i], words))
            return families[i];
    for (size_t i = 0; families[i]; i++) {
        bool compiles =
            families[i]->default_programs[language] || families[i]->also_compiles[language];
        if (compiles && strstr(path_name(words.items[0]), families[i]->name))
            return families[i];
    }
    for (size_t i = 0; families[i]; i++)
        if (families[i]->default_programs[language])
            return families[i];
    return &family_unknown;
}

uint64_t family_memory_guess(const char *program)
{
    for (size_t i = 0; families[i]; i++)
        if (families[i]->memory_guess && strstr(program, families[i]->name))
            return families[i]->memory_guess;
    return USUAL_MEMORY_GUESS;
}

uint64_t family_cost_guess(const char *program)
{
    for (size_t i = 0; families[i]; i++)
        if (families[i]->cost_guess_ms && strstr(program, families[i]->name))
            return families[i]->cost_guess_ms;
    return USUAL_COST_GUESS_MS;
}
