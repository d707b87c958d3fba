#include "kernel-tools/externs/externs.h"
#include "tests/unit/kernel/check.h"

TestSuite(externs, .timeout = 20);

/* The operation of a text's last definition, or why it has none. */
static const char *verdict(const char *text)
{
    static struct error error;
    struct arena arena = {0};
    struct externs found = {0};
    if (ir_parse(&arena, "lib.ll", text, strlen(text), &found, &error)) {
        libdevice_group(&arena, &found);
        const char *skipped = found.symbols[found.symbol_count - 1].skipped;
        error_set(&error, ERR_NONE, "%s",
                  skipped ? skipped : found.operations[found.operation_count - 1].name);
    }
    arena_free(&arena);
    return error.message;
}

Test(externs, each_definition_gets_an_operation_or_a_reason)
{
    static const struct {
        const char *text, *verdict;
    } cases[] = {
        {"define dso_local noundef range(i32 0, 33) i32 @__nv_clzll(i64 noundef range(i64 1, 9) "
         "%x) {",
         "clz"},
        {"define linkonce_odr float @\"__nv_acosf\"(float %\"a, b)\") #0 { ; (", "acos"},
        {"define double\n  @__nv_dadd_rn(double %a, ; first\n  double %b) {", "add_rn"},
        {"define double @__nv_erf(double)", "erf"},
        {"define float @__nv_erff(float)", "erf"},
        {"define float @__nv_fmaf_rz(float, float, float)", "fma_rz"},
        {"define float @__nv_fdimf(float, float)", "fdim"},
        {"define i64 @__nv_ullmax(i64, i64)", "max"},
        {"define i64 @__nv_llrintf(float)", "llrint"},
        {"define float @__nv_ull2float_rn(i64)", "ull2float_rn"},
        {"define float @__nv_fast_sinf(float)", "fast_sinf"},
        {"define i32 @__nv_a(i32)\ndefine i64 @__nv_all(i64, i64)", "all"},
        {"define float @__nv_sin(float)\ndefine float @__nv_sinf(float)", "sinf"},
        {"define i32 @__nv_lambda(i32)", "its name is taken, or is not one that Python allows"},
        {"define i32 @\"a\\22.b\"(i32)", "its name is not one that C allows"},
        {"define private i32 @f(i32)", "internal to the library"},
        {"define { double, i32 } @f(i32)", "returns { double, i32 }"},
        {"define ptr addrspace(1) @f(i32)", "returns a pointer"},
        {"define i32 @f(<2 x float> %v)", "takes <2 x float>"},
        {"define i32 @f(float addrspace(1)* %p)", "takes a pointer"},
        {"define i32 @f(i32, ...)", "takes ..."},
        {"define i32 @f( )", "takes no argument, so it is not elementwise"},
        {"declare i32 @f(i32)\n; define i32 @g(i32)",
         "lib.ll: defines no function; is it LLVM bitcode or text?"},
    };
    for (size_t i = 0; i < COUNT(cases); i++)
        cr_expect_str_eq(verdict(cases[i].text), cases[i].verdict);
}

Test(externs, a_broken_head_does_not_swallow_the_next)
{
    expect_within(verdict("\ndefine i32 @f(i32\ndefine i32 @g(i32))"), "lib.ll:2: malformed");
}
