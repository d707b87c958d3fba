/* Command lines and response files, as tables. */
#include "base/text.h"
#include "client/launcher/response.h"
#include "client/lib/toolchain/arguments.h"

#include <criterion/criterion.h>

static struct arena arena;

static void free_arena(void)
{
    arena_free(&arena);
}

TestSuite(line, .timeout = 20, .fini = free_arena);

static struct command_line read_line(enum family family, const char *text)
{
    struct strings words = strings_split(&arena, text, ' ');
    return command_line_read(&arena, family, words.items, words.count);
}

static char *joined(struct strings words)
{
    return strings_join(&arena, words.items, words.count, "|");
}

Test(line, a_compiler_is_known_with_a_target_and_a_version)
{
    static const struct {
        const char *name;
        enum family family;
    } cases[] = {{"cc", FAMILY_GCC},
                 {"aarch64-linux-gnu-g++-12", FAMILY_GCC},
                 {"x86_64-conda-linux-gnu-c++", FAMILY_GCC},
                 {"clang++-14.0", FAMILY_CLANG},
                 {"nvcc", FAMILY_NVCC},
                 {"ptxas", FAMILY_PTXAS},
                 {"gcc-ar-12", FAMILY_UNKNOWN},
                 {"clang-tidy", FAMILY_UNKNOWN},
                 {"hipcc", FAMILY_UNKNOWN},
                 {"-12", FAMILY_UNKNOWN},
                 {"", FAMILY_UNKNOWN}};
    for (size_t i = 0; i < COUNT(cases); i++)
        cr_expect_eq(family_named(cases[i].name), cases[i].family, "%s", cases[i].name);
}

Test(line, inputs_and_depfiles_are_told_from_the_values_of_options)
{
    static const struct {
        enum family family;
        const char *text, *inputs, *depfiles;
    } cases[] = {{FAMILY_GCC, "-c a.c -o b.o -I inc -include c.h", "a.c", ""},
                 {FAMILY_GCC, "-MD -c src/a.c b.c", "src/a.c|b.c", "a.d|b.d"},
                 {FAMILY_GCC, "-MMD a.c -oout.x/a", "a.c", "out.x/a.d"},
                 {FAMILY_GCC, "-MD -MFx -MT t.o a.c -o a.o", "a.c", "x"},
                 {FAMILY_GCC, "-Wp,-MMD,.a.d a.c", "a.c", ".a.d"},
                 {FAMILY_GCC, "-M a.c -o deps", "a.c", "deps"},
                 {FAMILY_NVCC, "k.cu --dependency-output=k.dep -Xcompiler -MD", "k.cu", "k.dep"},
                 {FAMILY_NVCC, "k.cu -MD -odir=d --output-file k2.o", "k.cu", "k2.d"},
                 {FAMILY_UNKNOWN, "from to a.c", "a.c", ""}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct command_line line = read_line(cases[i].family, cases[i].text);
        cr_expect_str_eq(joined(line.inputs), cases[i].inputs, "%s", cases[i].text);
        cr_expect_str_eq(joined(line.depfiles), cases[i].depfiles, "%s", cases[i].text);
    }
}

Test(line, what_cannot_be_cached_has_its_reason)
{
    static const struct {
        enum family family;
        const char *text, *reason;
    } cases[] = {{FAMILY_GCC, "-v", "probe"},
                 {FAMILY_GCC, "-### a.c", "probe"},
                 {FAMILY_GCC, "-v a.c", "unsupported"},
                 {FAMILY_GCC, "-ftime-report a.c", "unsupported"},
                 {FAMILY_GCC, "-x c /dev/fd/63", "special_file"},
                 {FAMILY_GCC, "-c /tmp/tmpxft_01_00-6_k.cudafe1.cpp", "nested"},
                 {FAMILY_GCC, "-x c++-header a.h", ""},
                 {FAMILY_CLANG, "-x c++-header a", "unsupported"},
                 {FAMILY_CLANG, "-Xclang -emit-pch a.cpp", "unsupported"},
                 {FAMILY_NVCC, "--run k.cu", "unsupported"},
                 {FAMILY_NVCC, "-Xptxas -v --ptxas-options -v k.cu", ""},
                 {FAMILY_PTXAS, "-v k.ptx", ""},
                 {FAMILY_UNKNOWN, "-v --version", ""}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct command_line line = read_line(cases[i].family, cases[i].text);
        cr_expect_str_eq(line.bypass_detail ? reason_name(line.reason) : "", cases[i].reason, "%s",
                         cases[i].text);
    }
}

Test(line, flags_that_record_or_hide_paths_are_found_within_others)
{
    static const char *const yes[] = {
        "-g",        "-ggdb3",     "-Xcompiler=-O2,-g",
        "-lineinfo", "-flto=auto", "-gencode=arch=compute_90,code=lto_90",
        "-emit-llvm"};
    static const char *const no[] = {"-g0", "-gencode=arch=compute_90,code=sm_90", "-fno-lto",
                                     "g.c"};
    for (size_t i = 0; i < COUNT(yes); i++)
        cr_expect(argument_records_paths(yes[i]), "%s", yes[i]);
    for (size_t i = 0; i < COUNT(no); i++)
        cr_expect_not(argument_records_paths(no[i]), "%s", no[i]);
}

static bool read_fake(void *content, const char *path, struct buf *text)
{
    buf_puts(text, !strcmp(path, "inner") ? "-inner" : content);
    return strcmp(path, "absent");
}

Test(line, a_response_file_is_inlined_only_where_its_meaning_is_certain)
{
    static const struct {
        enum family family;
        char *word, *content, *words;
        bool inexact;
    } cases[] = {{FAMILY_GCC, "@f", " a\r\n\t\"b c\"d @inner\n", "a|b cd|-inner", false},
                 {FAMILY_GCC, "@f", "", "", false},
                 {FAMILY_GCC, "@f", "'a b' c\\ d", "a b|c d", true},
                 {FAMILY_GCC, "@f", "\"open", "open", true},
                 {FAMILY_CLANG, "@f", "\xef\xbb\xbf-c", "\xef\xbb\xbf-c", true},
                 {FAMILY_GCC, "@absent", "", "absent", true},
                 {FAMILY_GCC, "@f", "@f", "f", true},
                 {FAMILY_NVCC, "-optf=f,inner", "-I\"/a\" -isystem \"/b\"",
                  "-I/a|-isystem|/b|-inner", false},
                 {FAMILY_NVCC, "-optf=f", "-DX=\"a\"", "-DX=a", true},
                 {FAMILY_NVCC, "-optf=f", "-I\"/a b\"", "-I/a b", true},
                 {FAMILY_NVCC, "@f", "a", "@f", false},
                 {FAMILY_UNKNOWN, "@f", "a", "@f", false}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct response_expansion expansion = {&arena, cases[i].family, read_fake,
                                               cases[i].content};
        response_expand(&expansion, &cases[i].word, 1);
        cr_expect_str_eq(joined(expansion.words), cases[i].words, "case %zu", i);
        cr_expect_eq(expansion.inexact, cases[i].inexact, "case %zu", i);
    }
}
