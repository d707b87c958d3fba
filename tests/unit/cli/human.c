#include "client/cli/tools/human.h"

#include "client/cli/tools/text_table.h"

#include <criterion/criterion.h>
#include <locale.h>
#include <stdlib.h>

static struct arena arena;

static void start(void)
{
    cr_assert(setlocale(LC_CTYPE, "C.UTF-8"));
}

TestSuite(human, .init = start, .timeout = 20);

Test(human, numbers_change_their_unit_at_its_edge)
{
    cr_expect_str_eq(human_count(&arena, 999), "999");
    cr_expect_str_eq(human_count(&arena, 1002003), "1,002,003");
    cr_expect_str_eq(human_size(&arena, 1023), "1023 B");
    cr_expect_str_eq(human_size(&arena, 1536), "1.5 KiB");
    cr_expect_str_eq(human_size(&arena, 1048575), "1.0 MiB");
    cr_expect_str_eq(human_size(&arena, UINT64_MAX), "16.0 EiB");
    cr_expect_str_eq(human_duration(&arena, 999), "999 ms");
    cr_expect_str_eq(human_duration(&arena, 59999), "59.9 s");
    cr_expect_str_eq(human_duration(&arena, 60000), "1 min 0 s");
    cr_expect_str_eq(human_duration(&arena, 7500000), "2 h 5 min");
    cr_expect_str_eq(human_age(&arena, 86400000), "1 d ago");
    cr_expect_str_eq(human_age(&arena, (uint64_t)-5), "0 s ago");
}

Test(human, text_is_cut_by_columns_and_never_within_a_character)
{
    static const struct {
        const char *text, *shown;
        size_t most, width;
    } cases[] = {{"abcdef", "abcdef", 6, 6},      {"abcdefg", "abc...", 6, 6},
                 {"行列積", "行列積", 6, 6},      {"行列積算", "行...", 6, 5},
                 {"a\033bc", "a...", 6, 4},       {"abc", "..", 2, 2},
                 {"\xe8\xa1", "\\xe8\\xa1", 9, 8}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        size_t width;
        cr_expect_str_eq(human_text(&arena, cases[i].text, cases[i].most, &width), cases[i].shown);
        cr_expect_eq(width, cases[i].width, "%s", cases[i].shown);
    }
}

Test(human, a_table_aligns_wide_and_escaped_text)
{
    char *text;
    size_t size;
    FILE *to = open_memstream(&text, &size);
    struct text_table table = {&arena, "l-rl"};
    text_table_row(&table, "行列", "hidden", "1", "x");
    text_table_row(&table, "a\t", "hidden", "100", "");
    text_table_row(&table, "", "hidden", "", "z");
    text_table_print(&table, to);
    fclose(to);
    cr_expect_str_eq(text, "行列     1  x\n"
                           "a\\x09  100\n"
                           "            z\n");
    free(text);
}
