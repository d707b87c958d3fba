#include "toolchain/named_outputs.h"

#include "base/text.h"
#include "toolchain/arguments.h"
#include "toolchain/family.h"

/* clang's -cc1 actions, which follow -Xclang, may print instead of compiling. */
static const char *const only_checks[] = {"-fsyntax-only", "--syntax-only", "-ast-*",
                                          "-dump-*",       "-Eonly",        NULL};
static const char *const prints[] = {"-E", "--preprocess", "--dependencies", "--user-dependencies",
                                     NULL};
static const char *const one_for_each[] = {"-c",    "-S",   "--compile", "--assemble", "-dc",
                                           "--ptx", "-ptx", "--cubin",   "-cubin",     NULL};
static const char *const not_preprocessed[] = {".s",   ".i", ".ii",  ".ll",
                                               ".ptx", ".f", ".f90", NULL};

static bool any_word(char *const *words, size_t count, const char *const *list)
{
    for (size_t i = 0; i < count; i++)
        if (matches_any(words[i], list))
            return true;
    return false;
}

static bool takes_next_word(const char *word)
{
    return starts_with(word, "-X") || family_any_lists(LIST_VALUE_OPTIONS, word) ||
           family_any_lists(LIST_DEPFILE_OPTIONS, word);
}

struct named_outputs named_outputs_read(char *const *words, size_t count)
{
    struct named_outputs named = {0};
    bool only_depfile = false, also_depfile = false, preprocessed = false;
    for (size_t i = 0; i < count; i++) {
        const char *word = words[i];
        only_depfile |= family_any_lists(LIST_ONLY_DEPFILE_OPTIONS, word);
        also_depfile |= family_any_lists(LIST_ALSO_DEPFILE_OPTIONS, word);
        if (family_any_lists(LIST_OUTPUT_OPTIONS, word) && i + 1 < count) {
            named.output = words[++i];
        } else if (takes_next_word(word)) {
            i++;
        } else if (starts_with(word, "-o") && strpbrk(word, "./") && !strchr(word, '=')) {
            named.output = word + 2;
        } else if (starts_with(word, "--output=") || starts_with(word, "--output-file=")) {
            named.output = strchr(word, '=') + 1;
        } else if (*word != '-' && argument_is_source(word)) {
            named.sources++;
            preprocessed |= !matches_any(strrchr(word, '.'), not_preprocessed);
        }
    }
    named.depfile = preprocessed && (only_depfile || also_depfile);
    bool stops_early = any_word(words, count, one_for_each);
    if (only_depfile || any_word(words, count, only_checks))
        named.output = NULL;
    else if (!any_word(words, count, prints))
        named.unnamed = stops_early ? named.sources : 1;
    return named;
}
