/* The figures of each scope, as JSON and as a table. */
#include "kernel-tools/trace/trace.h"

#include "base/text.h"

#include <stdlib.h>

/* One scope's spans. */
struct scope_samples {
    const struct scope *scope;
    int64_t *durations, *cycles;
    size_t count;
    int64_t total;
};

static int by_value(const void *one, const void *other)
{
    int64_t a = *(const int64_t *)one, b = *(const int64_t *)other;
    return (a > b) - (a < b);
}

static int by_source_and_total(const void *one, const void *other)
{
    const struct scope_samples *a = one, *b = other;
    int order = strcmp(a->scope->label.group, b->scope->label.group);
    if (!order)
        order = by_value(&b->total, &a->total);
    return order ? order : strcmp(a->scope->label.name, b->scope->label.name);
}

static json_t *figure(const int64_t *sorted, size_t count, size_t index)
{
    return count && sorted[index] >= 0 ? json_integer(sorted[index]) : json_null();
}

static json_t *sample_json(const struct scope_samples *sample)
{
    const struct scope *scope = sample->scope;
    size_t count = sample->count;
    qsort(sample->durations, count, sizeof(int64_t), by_value);
    qsort(sample->cycles, count, sizeof(int64_t), by_value);
    return json_pack("{so so sI sI so so so so so sI sI}", "source",
                     json_escaped(scope->label.group), "name", json_escaped(scope->label.name),
                     "count", (json_int_t)count, "total_ns", (json_int_t)sample->total, "mean_ns",
                     count ? json_integer(sample->total / (int64_t)count) : json_null(), "min_ns",
                     figure(sample->durations, count, 0), "median_ns",
                     figure(sample->durations, count, count / 2), "max_ns",
                     figure(sample->durations, count, count - 1), "median_cycles",
                     figure(sample->cycles, count, count / 2), "never_exited",
                     (json_int_t)scope->never_exited, "never_entered",
                     (json_int_t)scope->never_entered);
}

static struct scope_samples *collect_samples(struct arena *arena, const struct scope_trace *trace)
{
    struct scope_samples *samples = arena_array(arena, HASH_COUNT(trace->scopes), sizeof *samples);
    for (const struct scope *scope = (void *)trace->scopes; samples && scope;
         scope = scope->label.hh.next)
        samples[scope->label.number] =
            (struct scope_samples){scope, arena_array(arena, scope->spans, sizeof(int64_t)),
                                   arena_array(arena, scope->spans, sizeof(int64_t))};
    if (!samples || arena->failed)
        return NULL;
    size_t count;
    const struct scope_span *spans = trace_spans(trace, &count);
    for (size_t i = 0; i < count; i++) {
        struct scope_samples *sample = &samples[spans[i].scope->label.number];
        sample->durations[sample->count] = spans[i].duration;
        sample->cycles[sample->count++] = spans[i].cycles;
        if (__builtin_add_overflow(sample->total, spans[i].duration, &sample->total))
            sample->total = INT64_MAX;
    }
    qsort(samples, HASH_COUNT(trace->scopes), sizeof *samples, by_source_and_total);
    return samples;
}

json_t *summary_json(const struct scope_trace *trace)
{
    struct arena arena = {0};
    const struct scope_samples *samples = collect_samples(&arena, trace);
    json_t *scopes = samples ? json_array() : NULL;
    size_t unpaired = 0;
    for (size_t i = 0; samples && i < HASH_COUNT(trace->scopes); i++) {
        json_push(&scopes, sample_json(&samples[i]));
        unpaired += samples[i].scope->never_entered + samples[i].scope->never_exited;
    }
    arena_free(&arena);
    return json_pack("{so sI sI sI}", "scopes", scopes, "dropped", (json_int_t)trace->dropped,
                     "cut", (json_int_t)trace->cut, "unpaired", (json_int_t)unpaired);
}

static long long number(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

static void put_text(struct buf *out, const json_t *scope, const char *key, int width)
{
    size_t start = out->size;
    text_escape(out, json_string_value(json_object_get(scope, key)));
    for (size_t i = start; i < out->size; i++)
        width -= (out->data[i] & 0xc0) != 0x80; /* one column for a character of several bytes */
    buf_printf(out, "%*s", width > 0 ? width : 0, "");
}

static void put_figure(struct buf *out, const json_t *scope, const char *key)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double value = (double)number(scope, key);
    size_t unit = 0;
    for (; value >= 1000 && unit + 1 < COUNT(units); unit++)
        value /= 1000;
    if (json_is_null(json_object_get(scope, key)))
        buf_printf(out, " %10s", "-");
    else if (ends_with(key, "_ns"))
        buf_printf(out, " %7.*f %-2s", unit ? 2 : 0, value, units[unit]);
    else
        buf_printf(out, " %10lld", number(scope, key));
}

static void put_unpaired(struct buf *out, const json_t *scope, const char *key, const char *what)
{
    if (!number(scope, key))
        return;
    buf_puts(out, "unpaired: ");
    put_text(out, scope, "source", 0);
    buf_puts(out, " scope '");
    put_text(out, scope, "name", 0);
    buf_printf(out, "' was %s (%lld)\n", what, number(scope, key));
}

void summary_table(struct buf *out, const json_t *summary)
{
    static const struct {
        const char *title, *key;
    } columns[] = {{"COUNT", "count"},         {"TOTAL", "total_ns"},   {"MEAN", "mean_ns"},
                   {"MIN", "min_ns"},          {"MEDIAN", "median_ns"}, {"MAX", "max_ns"},
                   {"CYCLES", "median_cycles"}};
    const json_t *scopes = json_object_get(summary, "scopes");
    size_t count = json_array_size(scopes), width = strlen("SCOPE");
    for (size_t i = 0; i < count; i++) {
        size_t size = json_string_length(json_object_get(json_array_get(scopes, i), "name"));
        width = size > width && size <= 48 ? size : width;
    }
    buf_printf(out, "%-*s SOURCE", (int)width + 1, "SCOPE");
    for (size_t column = 0; column < COUNT(columns); column++)
        buf_printf(out, " %10s", columns[column].title);
    for (size_t i = 0; i < count; i++) {
        buf_puts(out, "\n");
        put_text(out, json_array_get(scopes, i), "name", (int)width);
        buf_puts(out, "  ");
        put_text(out, json_array_get(scopes, i), "source", (int)strlen("SOURCE"));
        for (size_t column = 0; column < COUNT(columns); column++)
            put_figure(out, json_array_get(scopes, i), columns[column].key);
    }
    buf_puts(out, "\n");
    for (size_t i = 0; i < count; i++) {
        put_unpaired(out, json_array_get(scopes, i), "never_exited", "entered and not exited");
        put_unpaired(out, json_array_get(scopes, i), "never_entered", "exited and not entered");
    }
    if (number(summary, "dropped"))
        buf_printf(out,
                   "dropped: %lld records did not fit, which left %lld scopes open; raise "
                   "KERNCACHE_TRACE_RECORDS, KERNCACHE_TRACE_THREADS or -DKC_PROFILE_GPU_RECORDS\n",
                   number(summary, "dropped"), number(summary, "cut"));
}
