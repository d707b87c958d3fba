#include "client/cli/bundle/cli_transfer.h"

#include "base/clock.h"
#include "base/text.h"
#include "client/cli/cli.h"
#include "client/cli/json.h"
#include "client/lib/transport/silence.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    SILENCE_MS = 10 * 60 * 1000,
    TERMINAL_INTERVAL_MS = 100,
    LOG_INTERVAL_MS = 2000
};

/* A large transfer can be silent for long, so a thread tells whether the daemon still runs. */
static void *watch_daemon(void *data)
{
    struct cli_transfer *transfer = data;
    struct deadline until_cancelled = {.at = INT64_MAX, .cancel = transfer->watcher.cancel};
    silence_wait(transfer->connection, 0, until_cancelled, &transfer->silence);
    if (silence_caused(&transfer->silence))
        shutdown(fileno(transfer->daemon.in), SHUT_RDWR);
    return NULL;
}

static bool open_stream(struct cli_transfer *transfer, int socket, struct error *error)
{
    if (!bundle_stream_open(&transfer->daemon, socket, SILENCE_MS, error))
        return false;
    transfer->connection = client_reuse(transfer->client);
    if (!transfer->connection)
        return true;
    transfer->connection->patient = true;
    if (thread_start(&transfer->watcher, watch_daemon, transfer, error))
        return true;
    client_put(transfer->client, transfer->connection, false);
    transfer->connection = NULL;
    return false;
}

bool cli_transfer_open(struct cli_transfer *transfer, const ProtobufCMessage *body,
                       struct error *error)
{
    struct descriptors socket = {0};
    signal(SIGPIPE, SIG_IGN);
    transfer->progress |= isatty(STDERR_FILENO);
    transfer->client = kc_client_new(NULL);
    struct daemon_call call = {transfer->method, body, &bundle__started__descriptor,
                               .receive = &socket};
    if (call_daemon(transfer->client, &call, &transfer->arena, error)) {
        if (socket.count == 1)
            return open_stream(transfer, socket.fds[0], error);
        error_set(error, ERR_PROTOCOL, "the daemon sent no socket");
    }
    descriptors_close(&socket);
    return false;
}

static void show_progress(struct cli_transfer *transfer, bool last)
{
    if (!transfer->progress || !transfer->header ||
        (!last && now_ms() - transfer->shown_at < TERMINAL_INTERVAL_MS))
        return;
    bool terminal = isatty(STDERR_FILENO);
    if (!last && !terminal && now_ms() - transfer->shown_at < LOG_INTERVAL_MS)
        return;
    transfer->shown_at = now_ms();
    fprintf(stderr, "%s%s: %" PRIu64 " of %" PRIu64 " entries, %.1f of %.1f MiB%s",
            terminal ? "\r" : "", transfer->method, transfer->entries, transfer->header->entries,
            (double)transfer->bytes / MIB, (double)transfer->header->output_bytes / MIB,
            last || !terminal ? "\n" : "");
}

void cli_transfer_note_member(struct cli_transfer *transfer, const struct member *member)
{
    if (!transfer->header && !strcmp(member->name, MEMBER_HEADER))
        transfer->header = message_unpack(&transfer->arena, &bundle__header__descriptor,
                                          bytes_of_buf(&transfer->content));
    transfer->entries += ends_with(member->name, ".entry");
    show_progress(transfer, false);
}

void cli_transfer_note_bytes(struct cli_transfer *transfer, size_t size)
{
    transfer->bytes += size;
    show_progress(transfer, false);
}

bool cli_transfer_take_outcome(struct cli_transfer *transfer, struct error *error)
{
    Bundle__Outcome *outcome = transfer->outcome = message_unpack(
        &transfer->arena, &bundle__outcome__descriptor, bytes_of_buf(&transfer->content));
    if (!outcome)
        return fail(error, ERR_PROTOCOL, "the daemon's answer is malformed");
    if (outcome->code)
        return fail(error, (enum error_code)outcome->code, "%s", outcome->message);
    return true;
}

static int report(const struct cli_transfer *transfer, const char *skipped_as, FILE *to)
{
    const Bundle__Outcome *outcome = transfer->outcome;
    if (transfer->json)
        return json_print(json_pack("{sIsIsI}", "entries", (json_int_t)outcome->entries, "bytes",
                                    (json_int_t)outcome->bytes, "skipped",
                                    (json_int_t)outcome->skipped));
    fprintf(to, "%sed %" PRIu64 " %s (%.1f MiB)", transfer->method, outcome->entries,
            outcome->entries == 1 ? "entry" : "entries", (double)outcome->bytes / MIB);
    /* That an export leaves private entries out is nothing to tell of. */
    uint64_t skipped = strcmp(transfer->method, "export") ? outcome->skipped : outcome->lost;
    if (skipped)
        fprintf(to, "; %" PRIu64 " %s", skipped, skipped_as);
    fputc('\n', to);
    return EXIT_OK;
}

int cli_transfer_finish(struct cli_transfer *transfer, const char *path, const char *skipped_as,
                        FILE *to, struct error *error)
{
    show_progress(transfer, true);
    if (transfer->connection) {
        thread_stop(&transfer->watcher, true);
        client_put(transfer->client, transfer->connection, false);
    }
    if (error && silence_caused(&transfer->silence))
        *error = transfer->silence;
    if (error)
        error_prefix(error, "%s %s", transfer->method, path);
    int status = error ? cli_fail(error) : report(transfer, skipped_as, to);
    bundle_stream_close(&transfer->daemon);
    kc_client_free(transfer->client);
    buf_free(&transfer->content);
    arena_free(&transfer->arena);
    return status;
}
