#include "client/cli/report/perfetto.h"

#include "base/text.h"
#include "client/cli/report/totals.h"

/* A viewer drops spans that overlap on one thread, so each goes into the first lane that is free.
 */
struct rank_track {
    uint32_t rank_plus_one;
    int64_t *busy_until_us; /* for each lane */
    size_t lanes;
};

struct timeline_writer {
    struct arena *arena;
    json_t *events;
    struct rank_track *tracks;
    size_t count;
};

static void add(struct timeline_writer *writer, json_t *event)
{
    if (json_array_append_new(writer->events, event))
        writer->arena->failed = true;
}

static json_int_t process_of(const struct rank_track *track)
{
    return (json_int_t)track->rank_plus_one + 1;
}

/* Viewers take a thread's number as unique in the whole trace. */
static json_int_t thread_of(const struct timeline_writer *writer, const struct rank_track *track,
                            size_t lane)
{
    return 1000000 + (json_int_t)(lane * 10000) + (track - writer->tracks);
}

static struct rank_track *track_of(struct timeline_writer *writer, uint32_t rank_plus_one)
{
    for (size_t i = 0; i < writer->count; i++)
        if (writer->tracks[i].rank_plus_one == rank_plus_one)
            return &writer->tracks[i];
    struct rank_track track = {.rank_plus_one = rank_plus_one};
    ARENA_PUSH(writer->arena, writer->tracks, writer->count, track);
    const char *name =
        rank_plus_one ? arena_printf(writer->arena, "rank %u", rank_plus_one - 1) : "job";
    add(writer, json_pack("{ss ss sI sI s{ss}}", "ph", "M", "name", "process_name", "pid",
                          process_of(&track), "tid", (json_int_t)0, "args", "name", name));
    return writer->arena->failed ? NULL : &writer->tracks[writer->count - 1];
}

static size_t take_lane(struct timeline_writer *writer, struct rank_track *track,
                        const Journal__Event *event)
{
    size_t lane = 0;
    while (lane < track->lanes && track->busy_until_us[lane] > event->start_us)
        lane++;
    if (lane < track->lanes) {
        track->busy_until_us[lane] = event_end_us(event);
        return lane;
    }
    ARENA_PUSH(writer->arena, track->busy_until_us, track->lanes, event_end_us(event));
    add(writer,
        json_pack("{ss ss sI sI s{ss}}", "ph", "M", "name", "thread_name", "pid", process_of(track),
                  "tid", thread_of(writer, track, lane), "args", "name", "requests"));
    return lane;
}

static const char *outcome_name(const Journal__Event *event)
{
    static const char *const names[] = {[JOURNAL__EVENT__OUTCOME__UNKNOWN] = "unknown",
                                        [JOURNAL__EVENT__OUTCOME__HIT] = "hit",
                                        [JOURNAL__EVENT__OUTCOME__BUILT] = "built",
                                        [JOURNAL__EVENT__OUTCOME__JOINED] = "joined",
                                        [JOURNAL__EVENT__OUTCOME__UNCACHED] = "uncached",
                                        [JOURNAL__EVENT__OUTCOME__FAILED] = "failed",
                                        [JOURNAL__EVENT__OUTCOME__CACHE_FAILED] = "cache failed"};
    return names[(size_t)event->outcome < COUNT(names) ? event->outcome : 0];
}

static void add_span(struct timeline_writer *writer, const Journal__Event *event, int64_t zero_us)
{
    struct rank_track *track = track_of(writer, event->rank_plus_one);
    if (!track)
        return;
    size_t lane = take_lane(writer, track, event);
    const char *name = arena_printf(writer->arena, "%s: %s", outcome_name(event), event->label);
    json_t *details =
        json_pack("{ss so so sI sI}", "outcome", outcome_name(event), "tool",
                  json_lossy(event->tool), "detail", json_lossy(event->detail), "process",
                  (json_int_t)event->pid, "cost_ms", (json_int_t)event->cost_ms);
    add(writer, json_pack("{ss so so sI sI sI sI so}", "ph", "X", "name", json_lossy(name), "cat",
                          json_lossy(event->tool), "ts", (json_int_t)(event->start_us - zero_us),
                          "dur", (json_int_t)event->duration_us, "pid", process_of(track), "tid",
                          thread_of(writer, track, lane), "args", details));
}

json_t *perfetto_trace(struct arena *arena, const struct past_job *job)
{
    struct timeline_writer writer = {.arena = arena, .events = json_array()};
    int64_t zero_us = job->start->time_us;
    for (size_t i = 0; i < job->events.count; i++) {
        const Journal__Event *event = job->events.items[i];
        if (!event_is_request(event))
            continue;
        if (event->start_us < zero_us) /* the clock was set back */
            zero_us = event->start_us;
        add_span(&writer, event, zero_us);
    }
    json_t *trace = json_pack("{so ss}", "traceEvents", writer.events, "displayTimeUnit", "ms");
    if (arena->failed)
        json_decrefp(&trace);
    return trace;
}
