#include "base/text.h"
#include "daemon/history/misses.h"
#include "daemon/history/request_diff.h"
#include "proto/description.h"
#include "proto/template_text.h"

#include <criterion/criterion.h>

static struct arena arena;

TestSuite(why, .timeout = 20);

/* From words with '|' between: arguments, but "+NAME=value" for a variable and "%name=value" for a
 * fact. */
static struct request_fields fields(const char *words, const Wire__Context *context)
{
    Wire__Command command = WIRE__COMMAND__INIT, *commands = &command;
    Wire__Request request = WIRE__REQUEST__INIT;
    request.commands = &commands;
    request.n_commands = 1;
    struct strings list = strings_split(&arena, words, '|');
    for (size_t i = 0; i < list.count; i++) {
        char *word = list.items[i];
        if (*word == '+') {
            ARENA_PUSH(&arena, request.environment, request.n_environment, word + 1);
        } else if (*word == '%') {
            Wire__Fact *fact = arena_raw(&arena, sizeof *fact);
            wire__fact__init(fact);
            fact->name = strsep(&word, "=") + 1;
            fact->value = word;
            ARENA_PUSH(&arena, request.facts, request.n_facts, fact);
        } else {
            ARENA_PUSH(&arena, command.argv, command.n_argv, word);
        }
    }
    return request_fields_of(&arena, &request, context);
}

Test(why, differences_are_told_in_words)
{
    static const struct {
        const char *then, *now, *told;
        size_t count;
    } cases[] = {
        {"cc|-arch|sm_80", "cc|-arch|sm_90", "flag -arch sm_80 changed to -arch sm_90", 1},
        {"cc|-D|A=1|-D|B=1", "cc|-D|A=1|-D|B=2", "flag -D B=1 changed to -D B=2", 1},
        {"cc|-DA", "cc|-DB", "flag -DA was removed; flag -DB was added", 2},
        {"cc|-g", "cc|-g|-g", "flag -g was added", 1},
        {"cc|x.o", "cc|y.o", "argument x.o changed to y.o", 1},
        {"cc|${4}/a.c", "cc|-I${4}|${5}/a.c", "flag -I<folder> was added", 1},
        {"cc|+CPATH=/a", "cc", "variable CPATH was unset, from /a", 1},
        {"cc|+TZ=", "cc|+TZ=$$x", "variable TZ changed from '' to $x", 1},
        {"cc|%input=my a.c 1-aa", "cc|%input=my a.c 2-bb", "my a.c changed", 1},
        {"cc", "cc|%input=b.c 1-aa", "b.c was added", 1},
        {"cc|%gpu=A100", "cc|%gpu=H100", "the GPU changed from A100 to H100", 1},
        {"cc|%cwd=/a", "cc|%cwd=/b", "the working folder changed from /a to /b", 1},
        {"cc|%key=aa", "cc|%key=bb", "the key that its framework computed changed", 1},
        {"cc|%private=", "cc", "it is no longer private", 1},
        {"cc|%later=1", "cc|%later=2", "later changed from 1 to 2", 1},
        {"cc", "cc|-a|-b|-c|-d|-e|-f",
         "flag -a was added; flag -b was added; flag -c was added; flag -d was added; and 2 more",
         6}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        size_t count;
        const char *told = request_diff_describe(&arena, fields(cases[i].then, NULL),
                                                 fields(cases[i].now, NULL), &count);
        cr_expect_str_eq(told, cases[i].told);
        cr_expect_eq(count, cases[i].count, "%s", told);
    }
}

Test(why, a_long_value_is_cut_to_where_it_differs)
{
    size_t count;
    const char *then = arena_printf(&arena, "cc|+V=%0500dold%0500d", 0, 0);
    const char *now = arena_printf(&arena, "cc|+V=%0500dnew%0500d", 0, 0);
    const char *told = request_diff_describe(&arena, fields(then, NULL), fields(now, NULL), &count);
    cr_expect(strstr(told, "0old0") && strstr(told, "0new0") && strlen(told) < 256, "%s", told);
}

/* From "name=value" with '|' between. A leading '#' makes a digest, and '~' a derived field. */
static struct request_fields described(const char *request, const char *words)
{
    Wire__Description *description = arena_raw(&arena, sizeof *description);
    wire__description__init(description);
    struct strings list = strings_split(&arena, words, '|');
    for (size_t i = 0; i < list.count; i++) {
        char *value = list.items[i], *name = strsep(&value, "=");
        Wire__Field__Style style = WIRE__FIELD__STYLE__TEXT;
        if (strchr("#~", *name))
            style = *name++ == '#' ? WIRE__FIELD__STYLE__DIGEST : WIRE__FIELD__STYLE__DERIVED;
        description_add(&arena, description, style, name, value);
    }
    struct request_fields result = fields(request, NULL);
    result.description = description;
    return result;
}

static const char *told_of_groups(const char *then, const char *now)
{
    size_t distance;
    return request_diff_describe(&arena, described("cc|%key=a", then), described("cc|%key=b", now),
                                 &distance);
}

Test(why, descriptions_name_what_differs)
{
    static const char *const cases[][3] = {
        {"warps=8|n=1", "n=1|warps=4", "warps 4, not 8"},
        {"#source=a|n=1", "#source=b|n=2", "the source changed; n 2, not 1"},
        {"n=1|old=x", "n=1|new=", "new '', not unset; old unset, not x"},
        {"n=1|~code=a", "n=2|~code=b", "n 2, not 1"},
        {"n=1|~code=a", "n=1|~code=b", "the code changed"},
        {"n=1", "n=1", "the key that its framework computed changed"},
        {"n=1", "n=1|n=a\n\033", "n a\\x0a\\x1b, not 1"}};
    for (size_t i = 0; i < COUNT(cases); i++)
        cr_expect_str_eq(told_of_groups(cases[i][0], cases[i][1]), cases[i][2]);
}

Test(why, a_difference_beyond_the_cut_is_still_seen)
{
    cr_expect_str_eq(told_of_groups(arena_printf(&arena, "shapes=%0999d", 1),
                                    arena_printf(&arena, "shapes=%0999d", 2)),
                     "the shapes changed");
}

Test(why, what_does_not_fit_on_the_line_is_counted)
{
    const char *told = told_of_groups(arena_printf(&arena, "a=%030d|b=%030d|c=1", 1, 1),
                                      arena_printf(&arena, "a=%030d|b=%030d|c=2", 2, 2));
    cr_expect_str_eq(told, arena_printf(&arena, "a %030d, not %030d; and 2 more", 2, 1));
}

Test(why, a_flag_that_a_field_tells_of_is_not_repeated)
{
    size_t distance;
    cr_expect_str_eq(
        request_diff_describe(&arena, described("cc|-arch=sm_80|-O1", "target=sm_80"),
                              described("cc|-arch=sm_90|-O2|-DN=1", "target=sm_90|N=1"), &distance),
        "target sm_90, not sm_80; N 1, not unset; flag -O1 changed to -O2");
}

Test(why, a_peers_description_is_cut_to_the_limits)
{
    Wire__Description sent = WIRE__DESCRIPTION__INIT;
    for (int i = 0; i < 2 * MAX_FIELDS; i++) {
        Wire__Field *field = arena_raw(&arena, sizeof *field);
        wire__field__init(field);
        field->name = arena_printf(&arena, "%d-%0999d", i, 0);
        field->value = arena_printf(&arena, "%0*d\u00e9%0999d", MAX_FIELD_VALUE_BYTES - 1, 0, i);
        ARENA_PUSH(&arena, sent.fields, sent.n_fields, field);
    }
    const Wire__Description *kept = description_copy(&arena, &sent);
    cr_assert_eq(kept->n_fields, MAX_FIELDS);
    cr_expect_eq(strlen(kept->fields[0]->name), MAX_FIELD_NAME_BYTES);
    cr_expect_eq(strlen(kept->fields[0]->value), MAX_FIELD_VALUE_BYTES - 1);
    size_t size = 0;
    for (size_t i = 0; i < kept->n_fields; i++) {
        size += strlen(kept->fields[i]->value);
        cr_expect(field_equal(kept->fields[i], sent.fields[i]));
        cr_expect_not(field_equal(kept->fields[i], sent.fields[i + 1]));
    }
    cr_expect_eq(size, MAX_DESCRIPTION_VALUE_BYTES);
}

Test(why, the_callers_folders_are_named_when_they_are_known)
{
    size_t count;
    Wire__Context context = WIRE__CONTEXT__INIT;
    context.slots = (char *[]){"", "/here", "", "", "/opt/sdk"};
    context.n_slots = 5;
    cr_expect_str_eq(
        request_diff_describe(&arena, fields("cc", NULL), fields("cc|-I${4}/x", &context), &count),
        "flag -I/opt/sdk/x was added");
    cr_expect_str_eq(describe_template(&arena, "${r1}:${2}:${5}:$${1}:${:$", &context, true),
                     "/here:<home>:<folder2>:${1}:${:$");
}

Test(why, the_history_forgets_its_oldest)
{
    struct peer peer = {.scope = "own"}, other = {.scope = "user-1"};
    struct digest old = {{1}}, recent = {{2}};
    uint64_t first = misses_add(&(struct miss){&peer, &old}, MISS_BUILT)->serial;
    for (int i = 1; i < 4096; i++)
        misses_add(&(struct miss){&peer, &recent, .label = "a.so"}, MISS_BUILT);
    cr_expect(misses_find(first) && misses_last_build(&(struct miss){&peer, &old}));
    cr_expect_not(misses_last_build(&(struct miss){&other, &old}));
    misses_add(&(struct miss){&peer, &recent}, MISS_BUILT);
    cr_expect_not(misses_find(first) || misses_last_build(&(struct miss){&peer, &old}));
}
