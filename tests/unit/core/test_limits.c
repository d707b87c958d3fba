#include "base/files.h"
#include "base/resources.h"
#include "base/text.h"
#include "daemon/scheduler/cgroup.h"
#include "daemon/store/eviction_policy.h"
#include "daemon/store/schema.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <unistd.h>

static char root[] = "/tmp/kerncache-unit-XXXXXX";
static struct arena arena;
static struct error error;

static void set_up(void)
{
    cr_assert(mkdtemp(root) && !chdir(root));
}

static void clear(void)
{
    remove_tree(root, &error);
    arena_free(&arena);
}

TestSuite(limits, .timeout = 20, .init = set_up, .fini = clear);

static void put(const char *path, const char *text)
{
    cr_assert(make_folders(arena_printf(&arena, "./%.*s", (int)(path_name(path) - path), path),
                           0700, &error));
    cr_assert(write_file(path, text, strlen(text), 0600, &error));
}

static char *get(const char *path)
{
    struct buf text = {0};
    cr_assert(read_file(path, 100, &text, &error));
    char *copy = arena_strdup(&arena, text.data);
    buf_free(&text);
    return copy;
}

static struct resources limited(const char *membership)
{
    struct resources resources = {64, 1000};
    resources_limit(&resources, membership, root);
    return resources;
}

Test(limits, follow_the_tightest_cgroup_above)
{
    put("pod/cpu.max", "250000 100000\n");
    put("pod/job/cpu.max", "max 100000\n");
    put("pod/job/memory.max", "500\n");
    put("few/pids.max", "24\n");
    cr_assert(limited("0::/pod/job\n").jobs == 3 && limited("0::/pod/job\n").memory == 500);
    cr_assert_eq(limited("0::/few\n").jobs, 2);
    cr_assert(limited("0::/\n").jobs == 64 && limited("").memory == 1000);
}

Test(limits, follow_version_1_inside_a_container)
{
    put("cpu,cpuacct/cpu.cfs_quota_us", "400000\n");
    put("cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    put("memory/memory.limit_in_bytes", "9223372036854771712\n");
    struct resources resources = limited("4:memory:/docker/1\n2:cpu,cpuacct:/docker/1\n");
    cr_assert(resources.jobs == 4 && resources.memory == 1000);
}

/* Plain files stand in for the kernel's. */
Test(limits, a_cgroup_is_used_only_if_it_is_the_daemons_alone)
{
    const char *files[] = {"cgroup.subtree_control", "daemon/cgroup.procs", "builds/memory.max",
                           "builds/7/cgroup.procs"};
    for (size_t i = 0; i < COUNT(files); i++)
        put(files[i], "");
    put("cgroup.controllers", "cpu memory\n");
    put("cgroup.procs", arena_printf(&arena, "1\n%d\n", getpid()));
    cr_assert_not(cgroup_adopt(root));
    put("cgroup.procs", arena_printf(&arena, "%d\n", getpid()));
    cr_assert(cgroup_adopt(root));
    cgroup_enter(7, 1234, 5000);
    cr_assert_str_eq(get("cgroup.subtree_control"), "+memory");
    cr_assert_str_eq(get("builds/memory.max"), "5000");
    cr_assert_str_eq(get("builds/7/cgroup.procs"), "1234");
}

Test(limits, only_idle_entries_make_room_for_lingering_folders_and_the_floor)
{
    const struct folder_limits ample_inodes = eviction_policy_folder_limits(2, 1000, 100);
    struct store_totals totals = {.cap = {100, 10},
                                  .listed = {90, 1},
                                  .retired = {30, 1},
                                  .in_grace = {30, 1},
                                  .free = INT64_MAX,
                                  .folder_limits = ample_inodes};
    cr_assert_eq(eviction_policy_excess(&totals, TIER_IDLE).bytes, 20);
    cr_assert_not(amount_is_positive(eviction_policy_excess(&totals, TIER_RECENT)));
    totals = (struct store_totals){.cap = {100, 10},
                                   .listed = {50, 1},
                                   .retired = {5, 1},
                                   .min_free = 40,
                                   .free = 10,
                                   .folder_limits = ample_inodes};
    cr_assert_eq(eviction_policy_excess(&totals, TIER_IDLE).bytes, 25);
    cr_assert_not(amount_is_positive(eviction_policy_excess(&totals, TIER_PINNED)));
    cr_assert(eviction_policy_credit(999) == 0 && eviction_policy_credit(6000) == 3600 * 1000 &&
              eviction_policy_credit(UINT64_MAX) > 0);
}

Test(limits, a_lack_of_inodes_takes_no_entry_that_is_held_or_pinned)
{
    struct store_totals totals = {.cap = {1000, 1000},
                                  .listed = {100, 100},
                                  .free = INT64_MAX,
                                  .folder_limits = eviction_policy_folder_limits(100, 0, 16384)};
    cr_assert_eq(eviction_policy_excess(&totals, TIER_IDLE).entries, 100 - 100 / 8);
    cr_assert_eq(eviction_policy_excess(&totals, TIER_RECENT).entries, 100 - 100 / 4);
    cr_assert_not(amount_is_positive(eviction_policy_excess(&totals, TIER_HELD)));
    cr_assert_not(amount_is_positive(eviction_policy_excess(&totals, TIER_PINNED)));
}

Test(limits, a_migration_keeps_the_rows_and_a_failed_one_changes_nothing)
{
    const char *steps[] = {schema_migrations[0], "ALTER TABLE meta ADD COLUMN extra DEFAULT 5",
                           "NONSENSE"};
    struct db db = {0};
    cr_assert(schema_open(&db, "index", steps, 1));
    db_run(&db, "INSERT INTO meta VALUES ('kept', 2)", "");
    db_close(&db);
    cr_assert_not(schema_open(&db, "index", steps, 3));
    cr_assert(schema_open(&db, "index", steps, 1));
    db_close(&db);
    cr_assert(schema_open(&db, "index", steps, 2));
    cr_assert_eq(db_number(&db, "SELECT value * extra FROM meta", ""), 10);
    db_close(&db);
    cr_assert_not(schema_open(&db, "index", steps, 1));
    cr_assert_eq(db.error.code, ERR_INVALID);
}
