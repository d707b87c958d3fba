/* A .kctrace file, through to the table and a timeline that must be JSON. */
#include "kernel-tools/trace/trace.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct scope_trace trace = {0};
    struct recordings recordings = {0};
    struct buf table = {0}, chrome = {0};
    struct error error;
    if (recordings_parse(&trace.arena, "1.kctrace", (const char *)data, size, &recordings,
                         &error)) {
        for (size_t i = 0; i < recordings.count; i++)
            trace_pair(&trace, &recordings.items[i]);
        chrome_format(&chrome, &trace);
        json_t *summary = summary_json(&trace), *timeline = json_loads(chrome.data, 0, NULL);
        if (!summary || !timeline)
            abort();
        summary_table(&table, summary);
        json_decref(timeline);
        json_decref(summary);
    }
    buf_free(&chrome);
    buf_free(&table);
    trace_free(&trace);
    return 0;
}
