#include "toolchain/movable.h"

#include "base/text.h"

#include <criterion/criterion.h>

/* `line` has its arguments between bars. */
static bool is_movable(const char *line)
{
    struct arena arena = {0};
    struct strings words = strings_split(&arena, line, '|');
    bool movable = arguments_are_movable(words.items, words.count);
    arena_free(&arena);
    return movable;
}

Test(movable, the_options_of_usual_builds_move)
{
    static const char *const lines[] = {
        "-DA=/a/b|-I/a|-isystem|/b|-O3|-std=gnu++17|-fPIC|-c|/a/m.c",
        "-MD|-MT|/o/m.o|-MF|m.d|-o|/o/m.o|-c|/a/m.c",
        "-shared|-Wl,-soname,libm.so.1|-Wl,-rpath,/a:/b|-Wl,-z,relro,--as-needed|-L/a|-l:x.a",
        "-Xlinker|-rpath|-Xlinker|/a|-Wl,--version-script=/a/v.map|-Wa,--noexecstack",
        "--compiler-options|'-fPIC'|-gencode=arch=compute_90,code=sm_90|--expt-relaxed-constexpr",
        "-Xcompiler=-fPIC,-I/a|-Xcudafe|--diag_suppress=177|-Xptxas|-v|--threads=4|-ccbin|/a/g++",
        "-Wp,-MD,/a/m.d|-ffile-prefix-map=/a=.|-frandom-seed=m.o|-Wl,--defsym=x=1|-MQ|/a b/m.o",
        "-x|hip|--offload-arch=gfx90a:xnack+|--rocm-path=/a|-mllvm|-amdgpu-function-calls=false",
    };
    for (size_t i = 0; i < COUNT(lines); i++)
        cr_expect(is_movable(lines[i]), "%s", lines[i]);
}

Test(movable, an_unknown_option_or_a_path_that_is_text_does_not)
{
    static const char *const lines[] = {
        "-fnew-in-the-next-release",
        "-frandom-seed=/a/m.o",
        "-Wl,--defsym=x=/a/b",
        "-Wl,--defsym,x=/a/b",
        "-Xlinker|--defsym|-Xlinker|x=/a/b",
        "-Wl,-b,binary",
        "-Wl,@/a/options",
        "-Wa,--defsym,x=/a",
        "-Xcompiler|-O2 -DP=/a/b",
        "-Xcompiler=-O2,-fsanitize=address",
        "-Xclang|-load",
        "-mllvm|-x",
        "--offload-arch=amdgcnspirv",
        "-I/a=/b",
        "-MT|/a b/m.o",
        "-MT/a$b/m.o",
        "-ffile-prefix-map=/a=b=.",
    };
    for (size_t i = 0; i < COUNT(lines); i++)
        cr_expect_not(is_movable(lines[i]), "%s", lines[i]);
}
