#include "proto/manifest.h"
#include "proto/slots.h"

#include <criterion/criterion.h>

static struct arena arena;
static const uint8_t digest[DIGEST_SIZE] = {1, 2, 3};

static void clear(void)
{
    arena_free(&arena);
}

TestSuite(manifest, .timeout = 20, .fini = clear);

static Wire__Product encode(struct row *rows, size_t count)
{
    Wire__Product product = WIRE__PRODUCT__INIT;
    manifest_encode(&arena, rows, count, &product);
    return product;
}

Test(manifest, rows_come_back_sorted_without_repeats)
{
    struct row rows[] = {{ROW_FILE, ROW_EXECUTABLE, SLOT_NONE, "/usr/bin/cc", .digest = digest},
                         {ROW_LINK, ROW_NOFOLLOW, SLOT_CWD, "a", "b"},
                         {ROW_TIE, 0, SLOT_ARGUMENT, "", "/src"},
                         {ROW_LINK, ROW_NOFOLLOW, SLOT_CWD, "a", "b"}};
    Wire__Product product = encode(rows, 4);
    struct manifest_reader reader;
    struct row row;
    manifest_open(&reader, &product);
    cr_assert(manifest_next(&reader, &row) && row.kind == ROW_TIE && !strcmp(row.value, "/src"));
    cr_assert(manifest_next(&reader, &row) && row.slot == SLOT_CWD && !strcmp(row.value, "b"));
    cr_assert(manifest_next(&reader, &row) && row.flags == ROW_EXECUTABLE);
    cr_assert_str_eq(row.path, "/usr/bin/cc");
    cr_assert_arr_eq(row.digest, digest, DIGEST_SIZE);
    cr_assert(!manifest_next(&reader, &row) && !reader.malformed);
}

static Wire__Product toolchain(size_t left_out)
{
    enum {
        HEADERS = 1000
    };
    struct row *rows = arena_array(&arena, HEADERS, sizeof *rows);
    size_t count = 0;
    for (size_t i = 0; i < HEADERS; i++)
        if (i != left_out)
            rows[count++] = (struct row){
                ROW_FILE, .path = arena_printf(&arena, "/usr/include/%zu.h", i), .digest = digest};
    return encode(rows, count);
}

Test(manifest, builds_with_one_toolchain_share_nearly_all_parts)
{
    Wire__Product a = toolchain(17), b = toolchain(600);
    size_t shared = 0;
    for (size_t i = 0; i < a.n_manifest; i++)
        for (size_t j = 0; j < b.n_manifest; j++)
            shared += a.manifest[i].len == b.manifest[j].len &&
                      !memcmp(a.manifest[i].data, b.manifest[j].data, a.manifest[i].len);
    cr_assert_gt(a.n_manifest, 15);
    cr_assert_geq(shared, a.n_manifest - 4);
}

Test(manifest, a_cut_or_unknown_row_is_malformed)
{
    Wire__Product product = encode(&(struct row){ROW_FILE, .path = "/a", .digest = digest}, 1);
    struct manifest_reader reader;
    struct row row;
    for (product.manifest[0].len--; product.manifest[0].len; product.manifest[0].len--) {
        manifest_open(&reader, &product);
        cr_assert(!manifest_next(&reader, &row) && reader.malformed);
    }
    product.manifest[0] = bytes_of((uint8_t[]){ROW_KINDS, 0, 0, 0, 0}, 5);
    manifest_open(&reader, &product);
    cr_assert(!manifest_next(&reader, &row) && reader.malformed);
}

Test(manifest, templates_expand_or_are_refused)
{
    struct slots slots = {&arena, (char *[]){"", "/cwd", ""}, 3};
    cr_assert_str_eq(template_expand(&slots, "-I${1}/$${1}"), "-I/cwd/${1}");
    const char *bad[] = {"$", "${1", "${2}", "${9}", "$1", "${}"};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        cr_assert_null(template_expand(&slots, bad[i]), "%s", bad[i]);
}

Test(manifest, conditions_lie_apart_and_are_read_after_the_other_rows)
{
    struct arena own = {0};
    Wire__Product plain = WIRE__PRODUCT__INIT, both = WIRE__PRODUCT__INIT;
    struct row given[] = {{.kind = ROW_FOLDER, .path = "/a", .condition = true},
                          {.kind = ROW_ABSENT, .path = "/b"}};
    manifest_encode(&own, given + 1, 1, &plain);
    manifest_encode(&own, given, 2, &both);
    cr_assert(both.n_manifest == 1 && both.manifest[0].len == plain.manifest[0].len);
    struct digest without = manifest_digest(&plain);
    cr_assert_not(digest_equal(&without, manifest_digest(&both).bytes));

    struct manifest_reader rows;
    struct row row;
    manifest_open(&rows, &both);
    cr_assert(manifest_next(&rows, &row) && !row.condition && !strcmp(row.path, "/b"));
    cr_assert(manifest_next(&rows, &row) && row.condition && !strcmp(row.path, "/a"));
    cr_assert(!manifest_next(&rows, &row) && !rows.malformed);
    arena_free(&own);
}
