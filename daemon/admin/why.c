/* The method "why". */
#include "base/container_of.h"
#include "daemon/admin/call.h"
#include "daemon/history/misses.h"

#include <fnmatch.h>

enum {
    MOST_SUBJECTS = 16
};

static bool matches_question(const struct miss_record *record, const Admin__Question *question)
{
    const char *label = record->label ? record->label : "";
    for (size_t i = 0; i < question->n_subjects; i++) {
        const char *subject = question->subjects[i];
        if (!strcmp(subject, label) || !fnmatch(subject, label, 0) ||
            (record->outcome != MISS_BYPASSED &&
             !strncasecmp(hex(&record->key, DIGEST_SIZE).text, subject, strlen(subject))))
            return true;
    }
    return !question->n_subjects;
}

static void describe_miss(struct miss_record *record, Admin__Miss *miss)
{
    static char *const outcomes[] = {[MISS_BUILT] = "built",
                                     [MISS_REBUILT] = "rebuilt",
                                     [MISS_REFUSED] = "refused",
                                     [MISS_BYPASSED] = "bypassed"};
    miss->key = bytes_of(&record->key, record->outcome == MISS_BYPASSED ? 0 : DIGEST_SIZE);
    miss->label = record->label;
    miss->time_ms = record->time_ms;
    miss->pid = record->pid;
    miss->scope = record->scope;
    miss->outcome = outcomes[record->outcome];
    miss->cause = record->cause;
    miss->nearest = bytes_of(&record->nearest, *record->nearest_scope ? DIGEST_SIZE : 0);
    miss->uncached_reason = record->uncached_reason;
    miss->uncached_detail = record->uncached_detail;
    miss->probe = record->probe;
}

/* The cause quotes the nearest entry, so that entry must be visible too. */
static bool is_visible(const struct peer *peer, const struct miss_record *record)
{
    return access_may_see(peer, record->scope) &&
           (!*record->nearest_scope || access_may_see(peer, record->nearest_scope));
}

static void send_reply(struct task *task, const struct error *ignored)
{
    (void)ignored;
    struct admin_call *call = container_of(task, struct admin_call, task);
    const Admin__Question *question = call->body;
    uint64_t most =
        question->limit && question->limit < MISSES_KEPT ? question->limit : MISSES_KEPT;
    Admin__Miss **misses = arena_array(&call->arena, most, sizeof *misses);
    Admin__Misses reply = ADMIN__MISSES__INIT;
    for (uint64_t serial = misses_latest_serial(); misses && reply.n_misses < most; serial--) {
        struct miss_record *record = misses_find(serial);
        if (!record)
            break;
        if (!is_visible(&call->peer, record) || !matches_question(record, question))
            continue;
        if (record->probe && question->without_probes) {
            reply.probes_left_out++;
            continue;
        }
        /* The array fills from its end, so that the oldest miss comes first. */
        reply.n_misses++;
        reply.misses = misses + most - reply.n_misses;
        reply.misses[0] = call_message(call, &admin__miss__descriptor);
        if (reply.misses[0])
            describe_miss(record, reply.misses[0]);
    }
    call_reply(call, &reply.base, NULL);
}

static void do_nothing(struct task *task, struct db *db)
{
    (void)task, (void)db;
}

void call_why(struct admin_call *call, const Admin__Question *body)
{
    size_t size = 0;
    for (size_t i = 0; i < body->n_subjects; i++)
        size += strlen(body->subjects[i]);
    if (body->n_subjects > MOST_SUBJECTS || size > MAX_NAME_BYTES) {
        call_refuse(call, ERR_LIMIT, "'why' takes at most %d keys or labels, of %d bytes in all",
                    MOST_SUBJECTS, MAX_NAME_BYTES);
        return;
    }
    /* Tasks end in order, so by then every earlier miss has its cause. */
    call->task = (struct task){.run = do_nothing, .done = send_reply};
    index_submit(&call->task);
}
