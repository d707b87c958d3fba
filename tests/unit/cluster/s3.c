/* Nothing here does I/O, so AWS's own host names may appear. */
#include "base/text.h"
#include "daemon/remote/stores/key_command.h"
#include "daemon/remote/stores/key_renewer.h"
#include "daemon/remote/stores/remote_url.h"

#include <criterion/criterion.h>

static struct arena arena;
static struct error error;

static void release(void)
{
    arena_free(&arena);
}

TestSuite(s3, .timeout = 10, .fini = release);

/* `variables` stands for the environment. */
static bool configure(struct remote_url *url, const char *text, const char *variables,
                      const char *config, const char *keys)
{
    struct credentials credentials = {0};
    if (!credentials_parse(&credentials, variables, &arena, &error))
        return false;
    if (!credentials_add_profile(&credentials, &(struct aws_file){.path = "config", .text = config},
                                 &(struct aws_file){.path = "keys", .text = keys}, &arena, &error))
        return false;
    return remote_url_parse(url, text, &credentials, &arena, &error);
}

#define STYLE(name) "\ns3 =\n  addressing_style = " name

/* The addresses are those that botocore 1.45 makes from the same profiles, except that for
 * us-east-1 it uses the older, global name unless told otherwise. */
Test(s3, the_address_follows_from_the_profile)
{
    static const char *const cases[][3] = {
        {"abc", "region = eu-west-1", "https://abc.s3.eu-west-1.amazonaws.com/"},
        {"abc", "region = us-east-1", "https://abc.s3.us-east-1.amazonaws.com/"},
        {"abc", "region = us-gov-west-1", "https://abc.s3.us-gov-west-1.amazonaws.com/"},
        {"abc", "region = cn-north-1", "https://abc.s3.cn-north-1.amazonaws.com.cn/"},
        {"abc", "region = eusc-de-east-1", "https://abc.s3.eusc-de-east-1.amazonaws.eu/"},
        {"abc", "region = us-iso-east-1", "https://abc.s3.us-iso-east-1.c2s.ic.gov/"},
        {"abc", "region = us-isob-east-1", "https://abc.s3.us-isob-east-1.sc2s.sgov.gov/"},
        {"abc", "region = us-isof-south-1", "https://abc.s3.us-isof-south-1.csp.hci.ic.gov/"},
        {"abc", "region = eu-isoe-west-1", "https://abc.s3.eu-isoe-west-1.cloud.adc-e.uk/"},
        {"abc", "region = us-west-2\nuse_fips_endpoint = true",
         "https://abc.s3-fips.us-west-2.amazonaws.com/"},
        {"abc", "region = us-west-2\nuse_dualstack_endpoint = true",
         "https://abc.s3.dualstack.us-west-2.amazonaws.com/"},
        {"a.b.c", "region = eu-west-1", "https://s3.eu-west-1.amazonaws.com/a.b.c/"},
        {"Old_Name", "region = eu-west-1", "https://s3.eu-west-1.amazonaws.com/Old_Name/"},
        {"abc", "region = eu-west-1" STYLE("path"), "https://s3.eu-west-1.amazonaws.com/abc/"},
        {"abc", "endpoint_url = https://s.test/x", "https://s.test/x/abc/"},
        {"abc", "endpoint_url = https://s.test:9" STYLE("virtual"), "https://abc.s.test:9/"},
        {"a.b.c", "endpoint_url = http://s.test" STYLE("virtual"), "http://a.b.c.s.test/"},
        {"abc", "endpoint_url = http://127.0.0.1:9" STYLE("virtual"), "http://127.0.0.1:9/abc/"},
        {"abc",
         "endpoint_url = http://all.test\nservices = ours\n[services ours]\nsts =\n  endpoint_url "
         "= http://sts.test\ns3 =\n  endpoint_url = http://s.test",
         "http://s.test/abc/"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct remote_url url;
        cr_assert(configure(&url, arena_printf(&arena, "s3://%s", cases[i][0]), "",
                            arena_printf(&arena, "[default]\n%s", cases[i][1]), ""),
                  "%s", error.message);
        cr_assert_str_eq(url.base, cases[i][2]);
    }
}

Test(s3, variables_come_before_the_profile)
{
    const char *config =
        "[profile ml]\nregion = eu-west-1\n[ml]\nregion = ignored\n"
        "[profile own]\nservices = s\n[services s]\ns3 =\n endpoint_url = http://p.test";
    struct remote_url url;
    cr_assert(configure(&url, "s3://abc", "AWS_PROFILE=ml", config, ""));
    cr_assert_str_eq(url.region, "eu-west-1");
    cr_assert(
        configure(&url, "s3://abc", "AWS_PROFILE=ml\nAWS_DEFAULT_REGION=sa-east-1", config, ""));
    cr_assert_str_eq(url.region, "sa-east-1");
    cr_assert(configure(&url, "s3://abc/k", "AWS_PROFILE=own\nAWS_ENDPOINT_URL=http://v.test:80",
                        config, ""));
    cr_assert_str_eq(url.base, "http://v.test/abc/k/");
}

#define KEYS(name) "aws_access_key_id = " name "\naws_secret_access_key = " name "-secret\n"
#define TOKEN(name) "aws_session_token = " name "-token\n"
#define COMMAND "credential_process = \"/a b/c\" 'd e' f\\ g\n   \"h\\\"\"\n"

Test(s3, a_login_comes_whole_from_one_place)
{
    /* The variables, the config file, the credentials file, and the login. */
    static const char *const cases[][4] = {
        {KEYS("V"), KEYS("C") TOKEN("C"), KEYS("K") TOKEN("K"), "V V-secret - "},
        {TOKEN("V"), KEYS("C") TOKEN("C") COMMAND, KEYS("K"), "K K-secret - "},
        {"", KEYS("C") TOKEN("C"), TOKEN("K"), "C C-secret C-token "},
        {"", KEYS("C") COMMAND, "", "- - - /a b/c|d e|f g|h\""},
        {"KERNCACHE_CREDENTIAL_PROCESS='get keys'", "", KEYS("K"), "- - - get|keys"},
        {"", "role_arn = r\nsource_profile = default", KEYS("K"), "- - - "},
        {KEYS("V") TOKEN("V") "[default]\n" KEYS("F"), "", "", "F F-secret - "},
        {KEYS("V") "[default]\n" TOKEN("F"), "", "", "V V-secret - "},
        {KEYS("V") TOKEN("V") "[default]\ncredential_process = get", "", "", "- - - get"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct remote_url url;
        cr_assert(configure(&url, "s3://abc", cases[i][0],
                            arena_printf(&arena, "[default]\nregion = r\n%s", cases[i][1]),
                            arena_printf(&arena, "[default]\n%s", cases[i][2])),
                  "%s", error.message);
        char *command = strings_join(&arena, url.key_command.items, url.key_command.count, "|");
        cr_assert_str_eq(arena_printf(&arena, "%s %s %s %s", first_set(url.user, "-"),
                                      first_set(url.password, "-"), first_set(url.token, "-"),
                                      command),
                         cases[i][3]);
    }
}

Test(s3, wrong_settings_are_named)
{
    static const char *const cases[][3] = {
        {"", "", "AWS_REGION"},
        {"AWS_REGION=elsewhere.test/", "", "no name of a region"},
        {"AWS_PROFILE=typo", "[default]\nregion = r", "'typo' is neither in config nor in keys"},
        {"", "[default]\nregion = r" STYLE("host"), "auto, virtual or path"},
        {"", "[default]\nservices = gone", "[services gone] is missing"},
        {"", "[default]\n\nhunter2", "config: line 3"},
        {"AWS_REGION=r\ncredential_process = get 'hunter2", "", "a quote is not closed"},
        {"AWS_REGION=r\nHTTPS_PROXY=http://me:hunter2@proxy:port", "", "its proxy"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        cr_assert_not(configure(&(struct remote_url){0}, "s3://abc", cases[i][0], cases[i][1], ""));
        cr_assert_not_null(strstr(error.message, cases[i][2]), "%s", error.message);
        cr_assert_null(strstr(error.message, "hunter2"));
    }
}

Test(s3, a_commands_output)
{
    static const struct {
        const char *more;
        int64_t expires; /* 0 if it is refused */
    } cases[] = {{"", INT64_MAX},
                 {",\"Expiration\":null,\"SessionToken\":\"\"", INT64_MAX},
                 {",\"Expiration\":\"2030-01-01T00:00:00Z\"", 1893456000000},
                 {",\"Expiration\":\"2030-01-01T05:30:00.123456+05:30\"", 1893456000000},
                 {",\"Expiration\":\"2029-12-31 16:00:00-0800\"", 1893456000000},
                 {",\"Expiration\":\"tomorrow\"", 0},
                 {",\"Expiration\":1893456000", 0},
                 {",\"SessionToken\":\"a\\r\\nHost: b\"", 0},
                 {",\"Version\":2", 0}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct issued_keys issued;
        const char *output = arena_printf(
            &arena, "{\"Version\":1,\"AccessKeyId\":\"a\",\"SecretAccessKey\":\"b\"%s}\r\n",
            cases[i].more);
        bool ok = key_command_parse(output, &issued, &arena, &error);
        cr_assert_eq(ok ? issued.expires : 0, cases[i].expires, "%s", cases[i].more);
    }
}

Test(s3, keys_are_renewed_before_they_expire)
{
    const int64_t minute = 60000, now = 1000 * minute;
    cr_assert_eq(key_renewer_next_run(now + 60 * minute, now), now + 45 * minute);
    cr_assert_eq(key_renewer_next_run(now + 10 * minute, now), now + 5 * minute);
    cr_assert_eq(key_renewer_next_run(now + 1, now), now + 1000);
    cr_assert_eq(key_renewer_next_run(now, now), INT64_MAX);
    cr_assert_eq(key_renewer_next_run(INT64_MAX, now), INT64_MAX);
}
