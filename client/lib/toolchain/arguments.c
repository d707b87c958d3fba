#include "client/lib/toolchain/arguments.h"

#include "base/text.h"

#include <ctype.h>

static bool defines_macro(const char *argument, const char *previous)
{
    static const char *const joined[] = {"-D*", "--define-macro=*", NULL};
    static const char *const apart[] = {"-D", "--define-macro", NULL};
    return matches_any(argument, joined) || matches_any(previous, apart) ||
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
        *span = (struct argument_span){*argument == '@', strlen(argument) - (*argument == '@')};
        return at == 0 && starts_path(argument + span->start);
    }
    /* Each field, between commas and equals signs, is a path, or an option's name and then one. */
    for (; argument[at]; at += strcspn(argument + at, ",=")) {
        at += argument[at] == ',' || argument[at] == '=';
        if (argument[at] == '-')
            while (argument[at] == '-' || isalpha((unsigned char)argument[at]))
                at++;
        if (starts_path(argument + at)) {
            *span = (struct argument_span){at, strcspn(argument + at, ",=")};
            return true;
        }
    }
    return false;
}

static bool field_records_paths(const char *field)
{
    static const char *const others[] = {"-g0", "-gencode*", "-gcc-*", "-gno-*", "-gpu-*", NULL};
    static const char *const flags[] = {"-g*",
                                        "-G",
                                        "-lineinfo",
                                        "--generate-line-info",
                                        "--debug",
                                        "--device-debug",
                                        "--coverage",
                                        "-coverage",
                                        "-ftest-coverage",
                                        "-fprofile-*",
                                        "-fcoverage-*",
                                        "-flto",
                                        "-dlto",
                                        "--dlink-time-opt",
                                        "-lto",
                                        "lto_*",
                                        "-emit-llvm",
                                        "-fembed-bitcode",
                                        "-optix-ir",
                                        "--optix-ir",
                                        "-ltoir",
                                        "--ltoir",
                                        "--offload-compress",
                                        NULL};
    return matches_any(field, flags) && !matches_any(field, others);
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

bool path_is_source(const char *path)
{
    static const char *const extensions[] = {".c",   ".cc", ".cpp", ".cxx", ".C", ".cu",
                                             ".hip", ".i",  ".ii",  ".s",   ".S", ".ptx",
                                             ".ll",  ".f",  ".f90", ".F90", NULL};
    const char *extension = strrchr(path, '.');
    return extension && matches_any(extension, extensions);
}

bool argument_wants_native_cpu(const char *argument)
{
    return strstr(argument, "-march=native") || strstr(argument, "-mtune=native") ||
           strstr(argument, "-mcpu=native");
}

bool argument_wants_native_gpu(const char *argument, const char *previous)
{
    static const char *const joined[] = {"-arch=native", "--gpu-architecture=native",
                                         "--offload-arch=native", "--cuda-gpu-arch=native", NULL};
    static const char *const apart[] = {"-arch", "--gpu-architecture", NULL};
    return matches_any(argument, joined) ||
           (matches_any(previous, apart) && !strcmp(argument, "native"));
}

bool argument_ignores_folder(const char *argument, const char *previous)
{
    static const char *const take_words[] = {"-D", "-U", "-x", "-arch", "-code", "-gencode", NULL};
    static const char *const pathless[] = {"-D*",
                                           "-U*",
                                           "-O*",
                                           "-g*",
                                           "-G",
                                           "-l*",
                                           "-m*",
                                           "-std=*",
                                           "-x*",
                                           "-arch*",
                                           "-code*",
                                           "-w",
                                           "-s",
                                           "-shared",
                                           "-pthread",
                                           "-pipe",
                                           "-pedantic*",
                                           "-static-*",
                                           "-nostd*",
                                           "-rdc=*",
                                           "-fvisibility=*",
                                           "-ffp-contract=*",
                                           "-fsanitize=*",
                                           "-fopenmp=*",
                                           "-fdiagnostics-color=*",
                                           "--use_fast_math",
                                           "--expt-*",
                                           "--extended-lambda",
                                           "-I/*",
                                           "-L/*",
                                           "-isystem/*",
                                           "-I",
                                           "-L",
                                           "-isystem",
                                           "-Xcompiler",
                                           "/*",
                                           NULL};
    static const char *const pass_on[] = {"-Wl,*", "-Wa,*", "-Wp,*", NULL};
    if (matches_any(previous, take_words) || matches_any(argument, pathless))
        return true;
    if (starts_with(argument, "-W"))
        return !matches_any(argument, pass_on);
    return starts_with(argument, "-f") && !strpbrk(argument, "=, ") &&
           !starts_with(argument, "-fprofile");
}
