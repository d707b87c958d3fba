#include "kernel-tools/trace/trace.h"
#include "tests/unit/kernel/check.h"

#include <kerncache/trace.h>

#define HEAD "kerncache-trace 1\nprocess 7 app\n"

static kc_trace *trace;

static void start(void)
{
    trace = kc_trace_new();
}

static void finish(void)
{
    kc_trace_free(trace);
}

TestSuite(trace, .timeout = 20, .init = start, .fini = finish);

static kc_status add(const char *text)
{
    return kc_trace_add_text(trace, "t", text, strlen(text));
}

Test(trace, the_table_has_each_scopes_figures)
{
    cr_assert_eq(add(HEAD "track cpu 0 thread 7\n"
                          "+ 0 0 0 0 all\n"
                          "+ 10 100 0 0 one step\n- 40 200 0 0 one step\n"
                          "+ 50 1000 0 0 one step\n- 70 1300 0 0 one step\n"
                          "+ 80 2000 0 0 one step\n- 990 7000 0 0 one step\n"
                          "- 1000 2500000 0 0 all\nend\n"),
                 KC_OK);
    cr_expect_str_eq(kc_trace_table(trace), "SCOPE     SOURCE      COUNT      TOTAL       MEAN     "
                                            "   MIN     MEDIAN        MAX     CYCLES\n"
                                            "all       cpu             1    2.50 ms    2.50 ms    "
                                            "2.50 ms    2.50 ms    2.50 ms       1000\n"
                                            "one step  cpu             3    5.40 us    1.80 us     "
                                            "100 ns     300 ns    5.00 us         30\n");
}

Test(trace, a_warp_does_not_end_the_scope_of_the_one_before_it)
{
    cr_assert_eq(
        add(HEAD "track gpu 0 slot\n+ 0 0 1 5 a\n- 9 9 1 6 a\n+ 10 10 1 6 b\n- 11 11 2 6 b\nend\n"),
        KC_OK);
    expect_within(kc_trace_json(trace), "\"unpaired\": 4");
}

Test(trace, overlapping_scopes_pair_up_and_stay_out_of_the_nesting)
{
    static const char text[] = HEAD "track gpu 0 slot\n+ 0 5000 1 2 a\n+ 1 6000 1 2 b\n"
                                    "- 2 7001 1 2 a\n- 4 9000 1 2 b\nend\n";
    struct scope_trace model = {0};
    struct recordings found = {0};
    struct buf out = {0};
    struct error error;
    cr_assert(recordings_parse(&model.arena, "t", text, strlen(text), &found, &error));
    trace_pair(&model, found.items);
    chrome_format(&out, &model);
    expect_within(out.data, "\"args\":{\"name\":\"app[7] gpu\"}");
    expect_within(out.data,
                  "{\"ph\":\"X\",\"pid\":1,\"tid\":1,\"name\":\"b\",\"ts\":1.000,\"dur\":3.000,"
                  "\"args\":{\"cycles\":3,\"launch\":1,\"block\":2}}");
    expect_within(out.data, "{\"ph\":\"b\",\"pid\":1,\"tid\":1,\"name\":\"a\",\"ts\":0.000,");
    expect_within(out.data, "{\"ph\":\"e\",\"pid\":1,\"tid\":1,\"name\":\"a\",\"ts\":2.001,");
    buf_free(&out);
    trace_free(&model);
}

Test(trace, unknown_lines_and_windows_line_ends_are_accepted)
{
    cr_assert_eq(
        add("\xef\xbb\xbfkerncache-trace 1\r\nprocess 7 app\r\nclock tsc\r\ntrack cpu 0 t\r\n"
            "+ 0 0 0 0 a\r\n- 1 1 0 0 a\r\nend\r\n\r\n"),
        KC_OK);
    expect_within(kc_trace_json(trace), "\"count\": 1");
}

Test(trace, a_bad_file_is_refused_and_adds_nothing)
{
    static const struct {
        const char *text, *message;
    } cases[] = {
        {"", "not a .kctrace file"},
        {"kerncache-trace 2\nend\n", "a later release"},
        {HEAD "+ 0 0 0 0 a\nend\n", "t:3: malformed or misplaced '+' line"},
        {HEAD "track cpu many t\nend\n", "t:3: malformed"},
        {HEAD "track cpu 5 t\n+ 0 99999999999999999999 0 0 a\nend\n", "t:4: malformed"},
        {HEAD "track cpu 5 t\n+ 0 0 0 0 a\n", "cut short"},
        {HEAD "track cpu 5 t\n+ 0 0", "cut short"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cr_expect_eq(add(cases[i].text), KC_E_INVALID);
        expect_within(kc_kernel_error(), cases[i].message);
    }
    expect_within(kc_trace_json(trace), "\"scopes\": [], \"dropped\": 0");
}
