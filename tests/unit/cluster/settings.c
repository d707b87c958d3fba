#include "base/signing.h"
#include "base/text.h"
#include "daemon/remote/stores/remote_url.h"

#include <criterion/criterion.h>

static struct arena arena;
static struct error error;

static void release(void)
{
    arena_free(&arena);
}

TestSuite(remote_settings, .timeout = 10, .fini = release);

static const char *shown(const char *text)
{
    return text ? text : "-";
}

Test(remote_settings, urls)
{
    static const char *const cases[][2] = {
        {"redis://cache.test", "http://cache.test:6379/ kerncache: - - -"},
        {"REDISS://me:p%40ss@[::1]:7/2/ml/", "https://[::1]:7/ ml: 2 me p@ss"},
        {"redis://:word@cache.test/0", "http://cache.test:6379/ kerncache: - - word"},
        {"https://me:word@cache.test/a%20b//", "https://cache.test/a%20b/  - me word"},
        {"s3://bucket/a/b/", "http://s3.test:9/bucket/a/b/  - - -"},
        {"redis://cache.test/name"},
        {"redis://me@cache.test"},
        {"s3://bucket/a%20b"},
        {"http://cache.test/?token=word"},
        {"cache.test:6379"},
        {"file:///shared/a%20b c#1//", "/shared/a b c#1  - - -"},
        {"FILE://localhost/shared", "/shared  - - -"},
        {"file://shared/kernels"},
        {"file:///shared/a%00b"},
        {"file:///shared/100%"},
    };
    struct credentials credentials = {.values = {[AWS_ENDPOINT_URL] = "http://s3.test:9/"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct remote_url url;
        bool ok = remote_url_parse(&url, cases[i][0], &credentials, &arena, &error);
        cr_assert_eq(ok, cases[i][1] != NULL, "%s", cases[i][0]);
        cr_assert_null(strstr(ok ? url.name : error.message, ":word"));
        if (ok)
            cr_assert_str_eq(arena_printf(&arena, "%s %s %s %s %s", url.base, url.prefix,
                                          shown(url.database), shown(url.user),
                                          shown(url.password)),
                             cases[i][1]);
    }
}

Test(remote_settings, a_file_of_credentials_as_people_save_it)
{
    struct credentials found = {.values = {[AWS_PROFILE] = "ml", [AWS_SESSION_TOKEN] = "old"}};
    cr_assert(credentials_parse(&found,
                                "\xef\xbb\xbf# ours\r\nexport KERNCACHE_REDIS_PASSWORD='a ;b#'\r\n"
                                "  AWS_SESSION_TOKEN=\r\n[ml]\r\naws_access_key_id = ours\r\n"
                                "region = north\r\n[default]\r\naws_access_key_id = other",
                                &arena, &error));
    cr_assert_str_eq(found.values[KERNCACHE_REDIS_PASSWORD], "a ;b#");
    cr_assert_str_eq(found.values[AWS_ACCESS_KEY_ID], "ours");
    cr_assert_str_eq(found.values[AWS_REGION], "north");
    cr_assert_null(found.values[AWS_SESSION_TOKEN]);
    cr_assert_not(credentials_parse(&found, "region = eu-west-1 # near\n", &arena, &error));
    cr_assert_not(credentials_parse(&found, "aws_access_key_id =\u00a0KEY\n", &arena, &error));
    cr_assert_not(credentials_parse(&found, "\nhunter2\n", &arena, &error));
    cr_assert_str_eq(error.message, "line 2 is not of the form NAME=value");
}

Test(remote_settings, a_key_survives_an_editor_but_not_a_cut)
{
    struct key_pair pair, again;
    cr_assert(sodium_init() >= 0 && !crypto_sign_keypair(pair.public.bytes, pair.secret));
    char *text = arena_printf(&arena, "\xef\xbb\xbf %s\r\n", secret_key_text(&pair).text);
    cr_assert(key_pair_parse(text, &again, &error));
    cr_assert_arr_eq(&again, &pair, sizeof pair);
    text[strlen(text) - 5] = '\0';
    cr_assert_not(key_pair_parse(text, &again, &error));
}
