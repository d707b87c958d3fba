/* Whatever reads as a journal must give a report. It stands for two runs, one after the other. */
#include "client/cli/report/advice.h"
#include "client/cli/report/perfetto.h"
#include "client/cli/report/totals.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct named_journal journals[] = {{.name = "a"}, {.name = "b"}};
    if (journal_parse(&arena, bytes_of(data, size), &journals[0].journal)) {
        journals[1].journal = journals[0].journal;
        struct history history = history_of(&arena, journals, 2, "");
        const struct past_job *job = history_last(&history);
        struct tool_totals all = totals_of(&arena, job, savings_new(&arena, &history, job, 2)).all;
        if (all.saved_us < 0 || all.waited_us < 0)
            abort();
        advice_for(&arena, &history, job);
        json_decref(perfetto_trace(&arena, job));
    }
    arena_free(&arena);
    return 0;
}
