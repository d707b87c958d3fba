#include "client/cli/bundle/transfer.h"

#include "base/clock.h"
#include "base/text.h"
#include "client/cli/cli.h"
#include "client/cli/json.h"

#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

enum {
    SILENCE_MS = 10 * 60 * 1000,
    TERMINAL_INTERVAL_MS = 100,
    LOG_INTERVAL_MS = 2000
};

bool courier_open(struct courier *courier, const ProtobufCMessage *body, struct error *error)
{
    struct descriptors socket = {0};
    signal(SIGPIPE, SIG_IGN);
    courier->progress |= isatty(STDERR_FILENO);
    courier->client = kc_client_new(NULL);
    struct daemon_call call = {courier->verb, body, &bundle__started__descriptor,
                               .receive = &socket};
    if (call_daemon(courier->client, &call, &courier->arena, error) &&
        (socket.count == 1 || fail(error, ERR_PROTOCOL, "the daemon sent no socket")))
        return duplex_open(&courier->daemon, socket.fds[0], SILENCE_MS, error);
    descriptors_close(&socket);
    return false;
}

static void show_progress(struct courier *courier, bool last)
{
    if (!courier->progress || !courier->header ||
        (!last && now_ms() - courier->shown_at < TERMINAL_INTERVAL_MS))
        return;
    bool terminal = isatty(STDERR_FILENO);
    if (!last && !terminal && now_ms() - courier->shown_at < LOG_INTERVAL_MS)
        return;
    courier->shown_at = now_ms();
    fprintf(stderr, "%s%s: %" PRIu64 " of %" PRIu64 " entries, %.1f of %.1f MiB%s",
            terminal ? "\r" : "", courier->verb, courier->entries, courier->header->entries,
            (double)courier->bytes / MIB, (double)courier->header->output_bytes / MIB,
            last || !terminal ? "\n" : "");
}

void courier_note_member(struct courier *courier, const struct member *member)
{
    if (!courier->header && !strcmp(member->name, MEMBER_HEADER))
        courier->header = message_unpack(&courier->arena, &bundle__header__descriptor,
                                         bytes_of_buf(&courier->content));
    courier->entries += ends_with(member->name, ".entry");
    show_progress(courier, false);
}

void courier_note_bytes(struct courier *courier, size_t size)
{
    courier->bytes += size;
    show_progress(courier, false);
}

bool courier_take_outcome(struct courier *courier, struct error *error)
{
    Bundle__Outcome *outcome = courier->outcome = message_unpack(
        &courier->arena, &bundle__outcome__descriptor, bytes_of_buf(&courier->content));
    if (!outcome)
        return fail(error, ERR_PROTOCOL, "the daemon's answer is malformed");
    return !outcome->code || fail(error, (enum error_code)outcome->code, "%s", outcome->message);
}

static int report(const struct courier *courier, const char *skipped_as, FILE *to)
{
    const Bundle__Outcome *outcome = courier->outcome;
    if (courier->json)
        return json_print(json_pack("{sIsIsI}", "entries", (json_int_t)outcome->entries, "bytes",
                                    (json_int_t)outcome->bytes, "skipped",
                                    (json_int_t)outcome->skipped));
    fprintf(to, "%sed %" PRIu64 " %s (%.1f MiB)", courier->verb, outcome->entries,
            outcome->entries == 1 ? "entry" : "entries", (double)outcome->bytes / MIB);
    if (outcome->skipped)
        fprintf(to, "; %" PRIu64 " %s", outcome->skipped, skipped_as);
    fputc('\n', to);
    return EXIT_OK;
}

int courier_finish(struct courier *courier, const char *path, const char *skipped_as, FILE *to,
                   struct error *error)
{
    show_progress(courier, true);
    if (error)
        error_prefix(error, "%s %s", courier->verb, path);
    int status = error ? cli_fail(error) : report(courier, skipped_as, to);
    duplex_close(&courier->daemon);
    kc_client_free(courier->client);
    buf_free(&courier->content);
    arena_free(&courier->arena);
    return status;
}
