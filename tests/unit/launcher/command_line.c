/* Command lines and response files, as tables. */
#include "base/text.h"
#include "client/launcher/response.h"
#include "toolchain/arguments.h"

#include <criterion/criterion.h>

static struct arena arena;

static void free_arena(void)
{
    arena_free(&arena);
}

TestSuite(command_line, .timeout = 20, .fini = free_arena);

static struct command_line read_line(const struct compiler_family *family, const char *text)
{
    struct strings words = strings_split(&arena, text, ' ');
    return command_line_read(&arena, family, words.items, words.count);
}

static char *joined(struct strings words)
{
    return strings_join(&arena, words.items, words.count, "|");
}

Test(command_line, a_compiler_is_known_with_a_target_and_a_version)
{
    static const struct {
        const char *name;
        const struct compiler_family *family;
    } cases[] = {{"cc", &family_gcc},
                 {"aarch64-linux-gnu-g++-12", &family_gcc},
                 {"x86_64-conda-linux-gnu-c++", &family_gcc},
                 {"clang++-14.0", &family_clang},
                 {"nvcc", &family_nvcc},
                 {"ptxas", &family_ptxas},
                 {"gcc-ar-12", &family_unknown},
                 {"clang-tidy", &family_unknown},
                 {"hipcc", &family_hipcc},
                 {"amdclang++", &family_clang},
                 {"tileiras", &family_tileiras},
                 {"icpx", &family_unknown},
                 {"-12", &family_unknown},
                 {"", &family_unknown}};
    for (size_t i = 0; i < COUNT(cases); i++)
        cr_expect_eq(family_named(cases[i].name), cases[i].family, "%s", cases[i].name);
}

Test(command_line, inputs_and_depfiles_are_told_from_the_values_of_options)
{
    static const struct {
        const struct compiler_family *family;
        const char *text, *inputs, *depfiles;
    } cases[] = {{&family_gcc, "-c a.c -o b.o -I inc -include c.h", "a.c", ""},
                 {&family_gcc, "-MD -c src/a.c b.c", "src/a.c|b.c", "a.d|b.d"},
                 {&family_gcc, "-MMD a.c -oout.x/a", "a.c", "out.x/a.d"},
                 {&family_gcc, "-MD -MFx -MT t.o a.c -o a.o", "a.c", "x"},
                 {&family_gcc, "-Wp,-MMD,.a.d a.c", "a.c", ".a.d"},
                 {&family_gcc, "-M a.c -o deps", "a.c", "deps"},
                 {&family_nvcc, "k.cu --dependency-output=k.dep -Xcompiler -MD", "k.cu", "k.dep"},
                 {&family_nvcc, "k.cu -MD -odir=d --output-file k2.o", "k.cu", "k2.d"},
                 {&family_unknown, "from to a.c", "a.c", ""}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct command_line line = read_line(cases[i].family, cases[i].text);
        cr_expect_str_eq(joined(line.inputs), cases[i].inputs, "%s", cases[i].text);
        cr_expect_str_eq(joined(line.depfiles), cases[i].depfiles, "%s", cases[i].text);
    }
}

Test(command_line, what_cannot_be_cached_has_its_reason)
{
    static const struct {
        const struct compiler_family *family;
        const char *text, *reason;
    } cases[] = {{&family_gcc, "-v", "probe"},
                 {&family_gcc, "-### a.c", "probe"},
                 {&family_gcc, "-v a.c", "unsupported"},
                 {&family_gcc, "-ftime-report a.c", "unsupported"},
                 {&family_gcc, "-x c /dev/fd/63", "special_file"},
                 {&family_gcc, "-c /tmp/tmpxft_01_00-6_k.cudafe1.cpp", "nested"},
                 {&family_gcc, "-x c++-header a.h", ""},
                 {&family_clang, "-x c++-header a", ""},
                 {&family_clang, "-c a.cppm", "unsupported"},
                 {&family_nvcc, "--run k.cu", "unsupported"},
                 {&family_nvcc, "-Xptxas -v --ptxas-options -v k.cu", ""},
                 {&family_ptxas, "-v k.ptx", ""},
                 {&family_unknown, "-v --version", ""}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct command_line line = read_line(cases[i].family, cases[i].text);
        cr_expect_str_eq(line.bypass_detail ? reason_name(line.reason) : "", cases[i].reason, "%s",
                         cases[i].text);
    }
}

Test(command_line, flags_that_record_or_hide_paths_are_found_within_others)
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

Test(command_line, a_response_file_is_inlined_only_where_its_meaning_is_certain)
{
    static const struct {
        const struct compiler_family *family;
        char *word, *content, *words;
        bool inexact;
    } cases[] = {{&family_gcc, "@f", " a\r\n\t\"b c\"d @inner\n", "a|b cd|-inner", false},
                 {&family_gcc, "@f", "", "", false},
                 {&family_gcc, "@f", "'a b' c\\ d", "a b|c d", true},
                 {&family_gcc, "@f", "\"open", "open", true},
                 {&family_clang, "@f", "\xef\xbb\xbf-c", "\xef\xbb\xbf-c", true},
                 {&family_gcc, "@absent", "", "absent", true},
                 {&family_gcc, "@f", "@f", "f", true},
                 {&family_nvcc, "-optf=f,inner", "-I\"/a\" -isystem \"/b\"",
                  "-I/a|-isystem|/b|-inner", false},
                 {&family_nvcc, "-optf=f", "-DX=\"a\"", "-DX=a", true},
                 {&family_nvcc, "-optf=f", "-I\"/a b\"", "-I/a b", true},
                 {&family_nvcc, "@f", "a", "@f", false},
                 {&family_unknown, "@f", "a", "@f", false}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct response_expansion expansion = {&arena, cases[i].family, read_fake,
                                               cases[i].content};
        response_expand(&expansion, &cases[i].word, 1);
        cr_expect_str_eq(joined(expansion.words), cases[i].words, "case %zu", i);
        cr_expect_eq(expansion.inexact, cases[i].inexact, "case %zu", i);
    }
}

Test(command_line, a_word_of_one_family_counts_for_any_command)
{
    for (size_t i = 0; families[i]; i++)
        for (enum family_list list = 0; list < LIST_COUNT; list++)
            for (const char *const *word = family_list(families[i], list); *word; word++) {
                char *text = arena_printf(&arena, "%.*s", (int)strcspn(*word, "*"), *word);
                cr_expect(family_any_lists(list, text), "%s of %s", *word, families[i]->name);
            }
    cr_expect_not(family_any_lists(LIST_KEYED_VARIABLES, "LANGUAGES=c"));
}

Test(command_line, a_module_gets_the_options_of_its_compilers_family)
{
    static const struct {
        enum language language;
        const char *compiler;
        const struct compiler_family *family;
    } cases[] = {{LANGUAGE_C, "/bin/cc", &family_gcc},
                 {LANGUAGE_C, "/bin/nvcc", &family_nvcc},
                 {LANGUAGE_C, "/nvcc/gcc", &family_gcc},
                 {LANGUAGE_CXX, "/bin/ccache /bin/nvcc", &family_nvcc},
                 {LANGUAGE_CUDA, "/bin/clang++-14", &family_clang},
                 {LANGUAGE_CUDA, "/bin/gcc-wrapper", &family_nvcc}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct strings words = strings_split(&arena, cases[i].compiler, ' ');
        cr_expect_eq(family_for_module(cases[i].language, words), cases[i].family, "%s",
                     cases[i].compiler);
    }
}
