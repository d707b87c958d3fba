#include "client/cli/report/advice.h"

#include "base/text.h"
#include "client/cli/report/savings.h"
#include "client/cli/report/totals.h"
#include "proto/reason.h"

#include <stdlib.h>

enum {
    MOST_ADVICE = 5,
    MOST_EARLIER_JOBS = 16
};

struct adviser {
    struct arena *arena;
    const struct past_job *job;
    struct events earlier; /* the builds of earlier runs of this command, by tool and label */
    struct advice_list list;
};

/* What a user can do about a reason. Those that are missing need nothing, or have a rule below. */
static const char *const remedies[REASON_COUNT] = {
    [REASON_DISABLED] = "Unset KERNCACHE_DISABLE",
    [REASON_NO_TRACING] = "Let compilers be traced, as `kerncache doctor` describes",
    [REASON_TIME_MACRO] = "Take the date and the time out of the sources",
    [REASON_OUTPUT_CHANGED] = "Give each process a build folder of its own",
    [REASON_SPECIAL_FILE] = "Give the compiler ordinary files",
    [REASON_CONNECTION] = "Compile without a server such as distcc",
    [REASON_SIDE_EFFECT] = "Let the build write only its outputs, or set KERNCACHE_IGNORE_APPENDS",
    [REASON_TOO_LARGE] = "Raise the daemon's max-output-size",
    [REASON_STORE_FAILED] = "Make room on the cache's disk",
    [REASON_UNSUPPORTED] = "Drop the option that keeps the command out of the cache",
    [REASON_STANDARD_INPUT] = "Give the compiler /dev/null as its input",
    [REASON_CACHE_FAILED] = "Mend the cache, as `kerncache doctor` describes",
};

static void advise(struct adviser *adviser, const char *name, int64_t saves_us, const char *text)
{
    struct advice advice = {.name = name, .text = text, .saves_us = saves_us};
    ARENA_PUSH(adviser->arena, adviser->list.items, adviser->list.count, advice);
}

static struct events select_events(struct adviser *adviser,
                                   bool (*wanted)(const struct adviser *, const Journal__Event *))
{
    struct events all = adviser->job->events, selected = {0};
    for (size_t i = 0; i < all.count; i++)
        if (event_is_request(all.items[i]) && wanted(adviser, all.items[i]))
            ARENA_PUSH(adviser->arena, selected.items, selected.count, all.items[i]);
    return selected;
}

static const Journal__Event *longest(struct events events)
{
    const Journal__Event *found = events.items[0];
    for (size_t i = 1; i < events.count; i++)
        if (events.items[i]->duration_us > found->duration_us)
            found = events.items[i];
    return found;
}

/* ---- Earlier runs ---- */

static int by_name(const void *a, const void *b)
{
    const Journal__Event *one = *(Journal__Event *const *)a, *other = *(Journal__Event *const *)b;
    int order = strcmp(one->tool, other->tool);
    return order ? order : strcmp(one->label, other->label);
}

static bool has_same_command(const Journal__Start *one, const Journal__Start *other)
{
    for (size_t i = 0; i < one->n_command && i < other->n_command; i++)
        if (strcmp(one->command[i], other->command[i]) != 0)
            return false;
    return one->n_command == other->n_command;
}

static bool is_build(const struct adviser *adviser, const Journal__Event *event)
{
    (void)adviser;
    return event->outcome == JOURNAL__EVENT__OUTCOME__BUILT;
}

static void gather_earlier_builds(struct adviser *adviser, const struct history *history)
{
    struct events *earlier = &adviser->earlier;
    size_t runs = 0;
    for (size_t at = adviser->job - history->jobs; at-- > 0 && runs < MOST_EARLIER_JOBS;) {
        const struct past_job *job = &history->jobs[at];
        if (!has_same_command(job->start, adviser->job->start))
            continue;
        runs++;
        for (size_t i = 0; i < job->events.count; i++)
            if (is_build(adviser, job->events.items[i]))
                ARENA_PUSH(adviser->arena, earlier->items, earlier->count, job->events.items[i]);
    }
    if (earlier->count)
        qsort(earlier->items, earlier->count, sizeof(Journal__Event *), by_name);
}

static const Journal__Event *earlier_build(const struct adviser *adviser,
                                           const Journal__Event *event)
{
    const struct events *earlier = &adviser->earlier;
    if (!earlier->count)
        return NULL;
    Journal__Event *const *found =
        bsearch(&event, earlier->items, earlier->count, sizeof(Journal__Event *), by_name);
    return found ? *found : NULL;
}

/* ---- The rules ---- */

/* As pip, uv and the package `build` name them. */
static bool is_installers_folder(const char *folder)
{
    static const char *const marks[] = {"/pip-install-",  "/pip-req-build-",   "/pip-wheel-",
                                        "/pip-download-", "/build-via-sdist-", "/.tmp"};
    for (size_t i = 0; i < COUNT(marks); i++)
        if (strstr(folder, marks[i]))
            return true;
    return false;
}

static bool is_bound_to_passing_folder(const struct adviser *adviser, const Journal__Event *event)
{
    if (!is_build(adviser, event) || !*event->bound_folder)
        return false;
    const Journal__Event *earlier = earlier_build(adviser, event);
    if (earlier && *earlier->bound_folder &&
        strcmp(earlier->bound_folder, event->bound_folder) != 0)
        return true;
    return is_installers_folder(event->bound_folder);
}

static void advise_relocation(struct adviser *adviser)
{
    struct events bound = select_events(adviser, is_bound_to_passing_folder);
    if (!bound.count)
        return;
    advise(adviser, "relocate", events_wall_us(bound),
           arena_printf(adviser->arena,
                        "Set KERNCACHE_RELOCATE=force. Results hit only in the folder where they "
                        "were built, such as %s, and each run has another. Debug information and "
                        "__FILE__ will then show the first build's folder.",
                        longest(bound)->bound_folder));
}

static bool is_rebuild(const struct adviser *adviser, const Journal__Event *event)
{
    return is_build(adviser, event) && earlier_build(adviser, event) &&
           !is_bound_to_passing_folder(adviser, event);
}

static void advise_against_rebuilds(struct adviser *adviser)
{
    struct events rebuilt = select_events(adviser, is_rebuild);
    if (!rebuilt.count)
        return;
    const Journal__Event *example = longest(rebuilt);
    advise(adviser, "rebuilt", events_wall_us(rebuilt),
           arena_printf(adviser->arena,
                        "Keep the inputs the same, unless you changed them on purpose. An earlier "
                        "run of this command had built %s too%s%s. `kerncache why` names what "
                        "differs.",
                        example->label, *example->detail ? ", but " : "", example->detail));
}

static bool is_stored_work(const struct adviser *adviser, const Journal__Event *event)
{
    return is_build(adviser, event) || event->outcome == JOURNAL__EVENT__OUTCOME__JOINED;
}

static void advise_a_volume(struct adviser *adviser)
{
    const char *folder = adviser->job->start->lost_folder;
    struct events built = select_events(adviser, is_stored_work);
    if (!*folder || !built.count)
        return;
    advise(adviser, "cache_folder", events_wall_us(built),
           arena_printf(adviser->arena,
                        "Mount a volume at %s, or point KERNCACHE_DIR at one. That cache folder "
                        "goes with this container, so without a remote store the next container "
                        "builds again.",
                        folder));
}

static bool is_for_reason(const Journal__Event *event, enum reason reason)
{
    if (event->outcome == JOURNAL__EVENT__OUTCOME__CACHE_FAILED)
        return reason == REASON_CACHE_FAILED;
    return event->outcome == JOURNAL__EVENT__OUTCOME__UNCACHED &&
           reason_named(event->reason) == reason;
}

static void advise_on_reason(struct adviser *adviser, enum reason reason)
{
    struct events all = adviser->job->events, uncached = {0};
    for (size_t i = 0; i < all.count; i++)
        if (is_for_reason(all.items[i], reason))
            ARENA_PUSH(adviser->arena, uncached.items, uncached.count, all.items[i]);
    if (!uncached.count)
        return;
    /* The first failure of the cache has the cause. What is built after it does not know that. */
    const Journal__Event *example =
        reason == REASON_CACHE_FAILED ? uncached.items[0] : longest(uncached);
    advise(adviser, reason_name(reason), events_wall_us(uncached),
           arena_printf(adviser->arena, "%s. %s was not cached: %s.", remedies[reason],
                        example->label, example->detail));
}

/* Its label is the folder of the modules. Ranks import side by side, so only the slowest counts. */
static void advise_bytecode(struct adviser *adviser)
{
    struct events all = adviser->job->events, found = {0};
    for (size_t i = 0; i < all.count; i++) {
        Journal__Event *event = all.items[i];
        bool is_lost = event->outcome == JOURNAL__EVENT__OUTCOME__UNCACHED ||
                       adviser->job->start->in_container;
        if (!event_is_request(event) && is_lost)
            ARENA_PUSH(adviser->arena, found.items, found.count, event);
    }
    if (!found.count)
        return;
    const Journal__Event *slowest = longest(found);
    advise(adviser, "bytecode", (int64_t)slowest->duration_us,
           arena_printf(adviser->arena,
                        "Run `python -m compileall` on %s, in the image if there is one. Python "
                        "compiled modules there as it imported them, and %s.",
                        slowest->label, slowest->detail));
}

static int largest_saving_first(const void *a, const void *b)
{
    const struct advice *one = a, *other = b;
    if (one->saves_us != other->saves_us)
        return one->saves_us < other->saves_us ? 1 : -1;
    return strcmp(one->name, other->name);
}

struct advice_list advice_for(struct arena *arena, const struct history *history,
                              const struct past_job *job)
{
    struct adviser adviser = {.arena = arena, .job = job};
    gather_earlier_builds(&adviser, history);
    advise_relocation(&adviser);
    advise_against_rebuilds(&adviser);
    advise_a_volume(&adviser);
    advise_bytecode(&adviser);
    for (enum reason reason = 0; reason < REASON_COUNT; reason++)
        if (remedies[reason])
            advise_on_reason(&adviser, reason);
    struct advice_list list = adviser.list;
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, largest_saving_first);
    if (list.count > MOST_ADVICE)
        list.count = MOST_ADVICE;
    return list;
}
