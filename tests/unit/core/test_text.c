#include "base/text.h"
#include "base/units.h"
#include "runner/manifest/time_macros.h"

#include <criterion/criterion.h>
#include <stdio.h>

TestSuite(text, .timeout = 20);

Test(text, paths_are_tidied_but_keep_their_parents)
{
    const char *cases[][2] = {
        {"//a/./b//", "/a/b"}, {"/", "/"}, {"/a/../b", "/a/../b"}, {"./a", "a"}, {"/.a/.", "/.a"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        char path[16];
        snprintf(path, sizeof path, "%s", cases[i][0]);
        path_tidy(path);
        cr_expect_str_eq(path, cases[i][1]);
    }
    cr_assert_str_eq(path_below("/a/b", "/a"), "b");
    cr_assert_null(path_below("/ab", "/a"));
}

Test(text, a_plain_path_cannot_leave_its_folder)
{
    const char *bad[] = {"", ".", "..", "/a", "a/", "a//b", "a/../b", "a/."};
    for (size_t i = 0; i < COUNT(bad); i++)
        cr_expect_not(is_plain_path(bad[i]), "%s", bad[i]);
    cr_assert(is_plain_path("a/..b/..."));
}

Test(text, sizes_and_durations_in_every_spelling)
{
    const char *sizes[] = {"10G", "10 GB", "10GiB", "10g", "10240 mb", "10737418240", "10.0Gi"};
    const char *durations[] = {"90", "90s", "1.5 min", "90000ms", "0.025H"};
    const char *bad[] = {
        "", "G", "-1", "1,5G", "1e3", "0x10", "1.5", "10 Q", "99999999999999999999T", "1..2G"};
    uint64_t value;
    struct error error;
    for (size_t i = 0; i < COUNT(sizes); i++)
        cr_expect(parse_size(sizes[i], &value, &error) && value == UINT64_C(10) << 30, "%s",
                  sizes[i]);
    for (size_t i = 0; i < COUNT(durations); i++)
        cr_expect(parse_duration(durations[i], &value, &error) && value == 90000, "%s",
                  durations[i]);
    for (size_t i = 0; i < COUNT(bad); i++)
        cr_expect_not(parse_size(bad[i], &value, &error), "%s", bad[i]);
}

Test(text, an_error_keeps_its_cause_behind_a_long_prefix)
{
    struct error error;
    error_set(&error, ERR_SYSTEM, "No space left");
    error_prefix(&error, "%5000s", "path");
    cr_assert(ends_with(error.message, ": No space left"));
}

Test(text, time_macros_count_outside_comments)
{
    const struct {
        const char *text;
        unsigned macros;
    } cases[] = {{"__DATE__", MACRO_CLOCK},
                 {"x = __TIMESTAMP__;", MACRO_MTIME},
                 {"__TIME__X __TIMEOUT__", 0},
                 {"/* __TIME__ */ // __DATE__", 0},
                 {"\"//\" __TIME__", MACRO_CLOCK},
                 {"\"\\\"/*\" __TIME__ /**/", MACRO_CLOCK},
                 {"'\"' // x\n__TIME__", MACRO_CLOCK},
                 {"R\"(\n/*)\" __TIME__ /**/", MACRO_CLOCK}};
    for (size_t i = 0; i < COUNT(cases); i++)
        cr_expect_eq(time_macros_in(cases[i].text, strlen(cases[i].text), true), cases[i].macros,
                     "%s", cases[i].text);
    cr_assert(time_macros_in("ls /* __TIME__ */", 17, false));
}
