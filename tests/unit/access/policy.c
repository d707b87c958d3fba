#include "daemon/access/policy.h"

#include "base/text.h"
#include "proto/facts.h"

#include <criterion/criterion.h>

TestSuite(policy, .timeout = 10);

#define NO_ONE ((uid_t)-1)

Test(policy, a_caller_is_named_by_uid_and_listener)
{
    static const struct {
        struct daemon_identity self;
        const char *tenant;
        uid_t uid;
        const char *scope; /* NULL if it is refused */
    } cases[] = {
        {{900, NO_ONE}, "", 900, "own"},
        {{900, NO_ONE}, "", 1000, "user-1000"},
        {{900, NO_ONE}, "", 0, "user-0"},
        {{900, NO_ONE}, "", 65534, "user-65534"},
        {{900, NO_ONE}, "red", 900, "tenant-red-900"},
        {{900, 65534}, "", 65534, NULL},
        {{65534, 65534}, "", 65534, NULL},
        {{900, 65534}, "red", 65534, "tenant-red-65534"},
        {{0, NO_ONE}, "", 0, "own"},
        {{0, NO_ONE}, "", 1000, NULL},
        {{0, NO_ONE}, "red", 1000, NULL},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct peer peer;
        struct error error;
        bool served = policy_identify(&cases[i].self, cases[i].tenant, cases[i].uid, &peer, &error);
        cr_assert_eq(served, cases[i].scope != NULL, "case %zu", i);
        if (served) {
            cr_expect_str_eq(peer.scope, cases[i].scope);
            cr_expect_eq(peer.own, !strcmp(peer.scope, SCOPE_OWN));
        }
    }
}

Test(policy, tenants_have_numbers_of_their_own)
{
    struct daemon_identity self = {900, NO_ONE};
    struct peer red, blue;
    struct error error;
    cr_assert(policy_identify(&self, "red", 5, &red, &error));
    cr_assert(policy_identify(&self, "blue", 5, &blue, &error));
    cr_expect_neq(red.user, blue.user);
    cr_expect(red.user > (uint64_t)UINT32_MAX + 1 && red.user <= INT64_MAX);
}

Test(policy, the_longest_scope_keeps_its_whole_uid)
{
    const char *longest = "abcdefghijklmnopqrstuvwxyz-_0123";
    char scope[SCOPE_SIZE];
    cr_assert(policy_is_tenant(longest));
    cr_expect_not(policy_is_tenant("abcdefghijklmnopqrstuvwxyz-_01234"));
    cr_expect_not(policy_is_tenant("") || policy_is_tenant("..") || policy_is_tenant("a/b"));
    policy_scope(scope, &(struct daemon_identity){900, NO_ONE}, longest, 4294967294);
    cr_expect(ends_with(scope, "-4294967294"));
}

Test(policy, only_a_users_scope_has_a_reader)
{
    cr_expect_eq(policy_scope_reader("user-1000"), 1000);
    cr_expect_eq(policy_scope_reader("tenant-user-1000"), NO_ONE);
    cr_expect_eq(policy_scope_reader(SCOPE_OWN), NO_ONE);
}

Test(policy, entries_flow_from_the_node_publishers_and_groups)
{
    struct strings groups[] = {{(char *[]){"a", "b"}, 2}, {(char *[]){"b", "c"}, 2}};
    struct sharing sharing = {{(char *[]){"ci"}, 1}, {(char *[]){"admin"}, 1}, groups, 2};
    Wire__Fact fact = WIRE__FACT__INIT;
    fact.name = FACT_PRIVATE;
    Wire__Request open = WIRE__REQUEST__INIT, private = open;
    private.facts = (Wire__Fact *[]){&fact};
    private.n_facts = 1;
    static const struct {
        const char *taker, *scope;
        bool may;
    } cases[] = {{"a", "a", true},       {"a", "b", true},      {"c", "b", true},
                 {"a", "c", false},      {"z", "node", true},   {"z", "ci", true},
                 {"ci", "z", false},     {"admin", "a", false}, {"a", "admin", false},
                 {"a", SCOPE_OWN, false}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        const char *taker = cases[i].taker, *scope = cases[i].scope;
        cr_expect_eq(policy_may_use(&sharing, taker, scope, &open), cases[i].may, "case %zu", i);
        cr_expect_eq(policy_may_use(&sharing, taker, scope, &private), !strcmp(taker, scope));
    }
}

Test(policy, only_sent_sources_and_the_trees_fit_the_sandbox)
{
    static const struct {
        char *program, *slot, *facts[2];
        bool fits;
    } cases[] = {
        {"/usr/bin/gcc", NULL, {FACT_DETACHED}, true},
        {"/bin/gcc", NULL, {FACT_DETACHED}, true},
        {"${4}/bin/gcc", "/opt/gcc", {FACT_DETACHED}, true},
        {"/usr/bin/gcc", NULL, {FACT_ARCH}, false},
        {"/usr/bin/gcc", NULL, {FACT_DETACHED, FACT_PRIVATE}, false},
        {"/usr/bin/gcc", NULL, {FACT_DETACHED, FACT_GPU}, false},
        {"/home/a/gcc", NULL, {FACT_DETACHED}, false},
        {"${2}/gcc", NULL, {FACT_DETACHED}, false},
        {"/usr/../home/a/gcc", NULL, {FACT_DETACHED}, false},
        {"${4}/bin/gcc", "/optional", {FACT_DETACHED}, false},
        {"/usr/bin/gcc", "/opt/../home", {FACT_DETACHED}, false},
        {"/usr/bin/gcc", "", {FACT_DETACHED}, false},
    };
    const struct strings trees = {(char *[]){"/usr", "/opt"}, 2};
    for (size_t i = 0; i < COUNT(cases); i++) {
        Wire__Fact first = WIRE__FACT__INIT, second = first;
        first.name = cases[i].facts[0];
        second.name = cases[i].facts[1];
        Wire__Command command = WIRE__COMMAND__INIT;
        command.argv = (char *[]){cases[i].program};
        command.n_argv = 1;
        Wire__Request request = WIRE__REQUEST__INIT;
        request.kind = WIRE__KIND__KIND_MODULE;
        request.commands = (Wire__Command *[]){&command};
        request.n_commands = 1;
        request.facts = (Wire__Fact *[]){&first, &second};
        request.n_facts = second.name ? 2 : 1;
        Wire__Context context = WIRE__CONTEXT__INIT;
        context.slots = (char *[]){"", "", "/home/a", "", cases[i].slot};
        context.n_slots = cases[i].slot ? 5 : 4;
        cr_expect_eq(policy_fits_sandbox(&trees, &request, &context), cases[i].fits, "case %zu", i);
    }
}
