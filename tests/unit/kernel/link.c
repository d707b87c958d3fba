#include "kernel-tools/link/link.h"
#include "tests/unit/kernel/check.h"

#include <kerncache/link.h>

TestSuite(link, .timeout = 20);

/* The hints of `count` integers, as a letter or '-' for each; or the error. */
static const char *hints_of(const char *suffix, size_t count)
{
    static struct error error;
    struct argument arguments[32];
    struct signature signature = {arguments, count};
    for (size_t i = 0; i < count; i++)
        arguments[i] = (struct argument){"int32_t", "n"};
    if (suffix_parse(suffix, &signature, &error)) {
        memset(error.message, 0, sizeof error.message);
        for (size_t i = 0; i < count; i++)
            error.message[i] = (char)(arguments[i].hint ? arguments[i].hint : '-');
    }
    return error.message;
}

Test(link, the_number_of_arguments_tells_the_suffix_formats_apart)
{
    static const struct {
        const char *suffix, *hints;
    } cases[] = {
        {"", ""},
        {"", "---"},
        {"01", ""},
        {"0d1d23", "dd--"},
        {"0d1d23", "dd"},
        {"0d1d", "dd--"},
        {"0d12d", "d-d"},
        {"0d12d", "d-----------d"},
        {"1c10d11c", "-c--------dc"},
        {"012345678910d11c12", "----------dc"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        cr_expect_str_eq(hints_of(cases[i].suffix, strlen(cases[i].hints)), cases[i].hints);
}

Test(link, a_suffix_in_neither_format_is_refused)
{
    static const char *const suffixes[] = {"d",    "0x",  "0dd", "1d0d",
                                           "1d1d", "02d", "0d1", "99999999999999999999999d"};
    for (size_t i = 0; i < COUNT(suffixes); i++)
        expect_within(hints_of(suffixes[i], 4), "lists neither");
    expect_within(hints_of("0d12d", 5), "constants last");
    expect_within(hints_of("012d", 2), "constants last");
}

Test(link, types_have_one_spelling)
{
    struct arena arena = {0};
    struct signature signature;
    struct error error;
    cr_assert(signature_parse(&arena,
                              " const float*x,unsigned  long n,\tchar * const *__restrict p ",
                              &signature, &error));
    cr_assert_eq(signature.count, 3);
    cr_expect_str_eq(signature.items[0].type, "const float *");
    cr_expect_str_eq(signature.items[1].type, "unsigned long");
    cr_expect_str_eq(signature.items[2].type, "char * const * __restrict");
    cr_expect_str_eq(signature.items[2].name, "p");
    arena_free(&arena);
}

Test(link, a_bad_header_is_refused_with_its_line_and_adds_nothing)
{
    static const struct {
        const char *rest, *message;
    } cases[] = {
        {"k_0d:int n:w", "NAME_HASH_SUFFIX"},
        {"k-1_aa_:int n:w", "NAME_HASH_SUFFIX"},
        {"k_aa_:unsigned long:w", "both a type and a name"},
        {"k_aa_:int n,:w", "both a type and a name"},
        {"k_aa_:int n); abort(:w", "TYPE NAME"},
        {"k_aa_:int n, int n:w", "two arguments"},
        {"k_aa_:int n:", "algorithm ''"},
        {"k_aa_:int n:a b", "algorithm 'a b'"},
        {"k_aa_:const bool:w", "both a type and a name"},
        {"k_aa_:int32_t long:w", "'long' is a keyword of C"},
        {"k_aa_:int n\xe9:w", "TYPE NAME"},         /* Latin-1 */
        {"k_aa_:int n\xef\xbb\xbf:w", "TYPE NAME"}, /* invisible */
        {"k\xe9_aa_:int n:w", "NAME_HASH_SUFFIX"},
        {"k_aa_1d:int n, double x:w", "constants last"},
        {"k_aa_1c:int n, float *x:w", "constants last"},
        {"k_aa_0c:float *x:w", "cannot be tested on that type"},
        {"k_aa_0d:CUtensorMap x:8_warps1xstages3", "cannot be tested on that type"},
        {"k_aa_1c:int m, int n:w\nCUresult k_aa_1c(CUstream stream, int n);", "constants last"},
        {"k_aa_:int m:w\nCUresult k_aa_(CUstream stream, int m, int n);", "signature mismatch"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        char text[256];
        int size = snprintf(text, sizeof text, "// tt-linker: good_aa_::w\n// tt-linker: %s",
                            cases[i].rest);
        kc_linker *linker = kc_linker_new();
        cr_expect_eq(kc_linker_add_text(linker, "k.h", text, size), KC_E_INVALID, "%s", text);
        expect_within(kc_kernel_error(), "k.h:2: ");
        expect_within(kc_kernel_error(), cases[i].message);
        cr_expect_null(kc_linker_header(linker));
        expect_within(kc_kernel_error(), "no headers");
        kc_linker_free(linker);
    }
}

Test(link, a_null_linker_is_out_of_memory)
{
    cr_expect_eq(kc_linker_add_text(NULL, "k.h", "", 0), KC_E_MEMORY);
    cr_expect_eq(kc_linker_write(NULL, "out"), KC_E_MEMORY);
    cr_expect_null(kc_linker_json(NULL));
    cr_expect_eq(kc_kernel_status(), KC_E_MEMORY);
}

Test(link, running_out_of_memory_at_any_point_is_reported)
{
    struct buf text = {0};
    for (int i = 0; i < 60; i++)
        buf_printf(&text, "// tt-linker: k%d_h%d_%dd:int a, int b, int c:w%d\n", i / 6, i, i % 3,
                   i % 2);
    size_t failures = 0;
    bool ok = false;
    /* What is taken first moves the place where the limit strikes. */
    for (size_t step = 1; !ok; step++) {
        struct arena arena = {.limit = 4096 + step * 512};
        struct variant_list variants = {0};
        struct library library;
        struct error error;
        arena_raw(&arena, step * 176 % 2048);
        ok = header_parse(&arena, "k.h", text.data, text.size, &variants, &error) &&
             library_group(&arena, &variants, "", &library, &error);
        cr_assert(ok ? library.count == 10 : error.code == ERR_MEMORY, "%s", error.message);
        failures += !ok;
        arena_free(&arena);
    }
    cr_expect_gt(failures, 50);
    buf_free(&text);
}
