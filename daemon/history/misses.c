#include "daemon/history/misses.h"

#include "base/clock.h"
#include "base/container_of.h"
#include "base/text.h"
#include "daemon/admin/call.h"

#include <fnmatch.h>
#include <stdlib.h>

enum {
    RECORDS = 4096,
    MOST_SUBJECTS = 16
};

static struct miss_record records[RECORDS];
static uint64_t latest; /* serials start at 1 */

void misses_set_text(char **field, const char *text)
{
    free(*field);
    *field = text ? strndup(text, MAX_NAME_BYTES) : NULL;
}

struct miss_record *misses_add(const struct miss *miss, enum miss_outcome outcome)
{
    struct miss_record *record = &records[++latest % RECORDS];
    free(record->label);
    free(record->cause);
    free(record->uncached_reason);
    free(record->uncached_detail);
    *record = (struct miss_record){latest, .time_ms = wall_ms(), miss->peer->pid, outcome};
    if (miss->key)
        record->key = *miss->key;
    memcpy(record->scope, miss->peer->scope, SCOPE_SIZE);
    misses_set_text(&record->label, miss->label);
    return record;
}

struct miss_record *misses_find(uint64_t serial)
{
    struct miss_record *record = &records[serial % RECORDS];
    return serial && record->serial == serial ? record : NULL;
}

struct miss_record *misses_last_build(const struct miss *miss)
{
    struct miss_record *record;
    for (uint64_t serial = latest; (record = misses_find(serial)); serial--)
        if (digest_equal(&record->key, miss->key) && record->outcome <= MISS_REBUILT &&
            !strcmp(record->scope, miss->peer->scope))
            break;
    return record;
}

static bool is_about(const struct miss_record *record, const Admin__Question *question)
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

static void tell(struct miss_record *record, Admin__Miss *told)
{
    static char *const outcomes[] = {[MISS_BUILT] = "built",
                                     [MISS_REBUILT] = "rebuilt",
                                     [MISS_REFUSED] = "refused",
                                     [MISS_BYPASSED] = "bypassed"};
    told->key = bytes_of(&record->key, record->outcome == MISS_BYPASSED ? 0 : DIGEST_SIZE);
    told->label = record->label;
    told->time_ms = record->time_ms;
    told->pid = record->pid;
    told->scope = record->scope;
    told->outcome = outcomes[record->outcome];
    told->cause = record->cause;
    told->nearest = bytes_of(&record->nearest, *record->nearest_scope ? DIGEST_SIZE : 0);
    told->uncached_reason = record->uncached_reason;
    told->uncached_detail = record->uncached_detail;
}

/* The cause quotes the nearest entry, so that must be visible too. */
static bool is_visible(const struct peer *peer, const struct miss_record *record)
{
    return access_may_see(peer, record->scope) &&
           (!*record->nearest_scope || access_may_see(peer, record->nearest_scope));
}

static void answer(struct task *task, const struct error *ignored)
{
    (void)ignored;
    struct call *call = container_of(task, struct call, task);
    const Admin__Question *question = call->body;
    uint64_t most = question->limit && question->limit < RECORDS ? question->limit : RECORDS;
    Admin__Miss **told = arena_array(&call->arena, most, sizeof *told);
    Admin__Misses reply = ADMIN__MISSES__INIT;
    struct miss_record *record;
    for (uint64_t serial = latest; told && reply.n_misses < most && (record = misses_find(serial));
         serial--) {
        if (!is_visible(&call->peer, record) || !is_about(record, question))
            continue;
        reply.misses = told + most - ++reply.n_misses;
        if ((*reply.misses = call_message(call, &admin__miss__descriptor)))
            tell(record, *reply.misses);
    }
    call_reply(call, &reply.base, NULL);
}

static void do_nothing(struct task *task, struct db *db)
{
    (void)task, (void)db;
}

void call_why(struct call *call, const Admin__Question *body)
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
    call->task = (struct task){do_nothing, answer};
    index_submit(&call->task);
}
