#include "base/json/lossy.h"
#include "base/text.h"

#include <criterion/criterion.h>

#define BAD "\xef\xbf\xbd"

Test(json, only_bytes_that_are_not_utf8_are_replaced)
{
    const char *cases[][2] = {
        {"a\xc3\xa9", "a\xc3\xa9"},
        {"\xc3\xa9\xff\xe8\xa1\x8c\xf4\x8f\xbf\xbf", "\xc3\xa9" BAD "\xe8\xa1\x8c\xf4\x8f\xbf\xbf"},
        {"\x80x", BAD "x"},
        {"\xe8\xa1", BAD BAD},                 /* cut short */
        {"\xe8\xa1x", BAD BAD "x"},            /* cut short by a letter */
        {"\xc0\xaf", BAD BAD},                 /* longer than needed */
        {"\xed\xa0\x80", BAD BAD BAD},         /* a surrogate */
        {"\xf4\x90\x80\x80", BAD BAD BAD BAD}, /* above U+10FFFF */
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        json_t *value = json_lossy(cases[i][0]);
        cr_assert_not_null(value, "case %zu", i);
        cr_expect_str_eq(json_string_value(value), cases[i][1], "case %zu", i);
        json_decref(value);
    }
}

Test(json, an_escaped_string_spells_only_bytes_that_are_not_utf8)
{
    json_t *value = json_escaped("\xc3\xa9\xff");
    cr_assert_str_eq(json_string_value(value), "\xc3\xa9\\xff");
    json_decref(value);
}
