#include "toolchain/language.h"

#include "base/text.h"

static const struct {
    const char *title, *variable, *extensions[4];
} languages[LANGUAGE_COUNT] = {
    [LANGUAGE_C] = {.title = "C", .variable = "CC", .extensions = {".c"}},
    [LANGUAGE_CXX] = {.title = "C++", .variable = "CXX", .extensions = {".cc", ".cpp", ".cxx"}},
    [LANGUAGE_CUDA] = {.title = "CUDA", .variable = "NVCC", .extensions = {".cu"}},
    [LANGUAGE_HIP] = {.title = "HIP", .variable = "HIPCC", .extensions = {".hip"}},
};

bool language_of(const char *name, enum language *language, struct error *error)
{
    const char *extension = strrchr(name, '.');
    for (enum language each = 0; extension && each < LANGUAGE_COUNT; each++) {
        if (matches_any(extension, languages[each].extensions)) {
            *language = each;
            return true;
        }
    }
    return fail(error, ERR_INVALID,
                "%s has an unknown extension: a source ends in .c, .cc, .cpp, .cxx, .cu or .hip",
                name);
}

const char *language_title(enum language language)
{
    return languages[language].title;
}

const char *language_variable(enum language language)
{
    return languages[language].variable;
}
