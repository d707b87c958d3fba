/* kerncache import */
#include "client/cli/bundle/cli_transfer.h"
#include "client/cli/bundle/file.h"
#include "client/cli/cli.h"

#include <fcntl.h>
#include <getopt.h>
#include <sys/socket.h>
#include <unistd.h>

static bool forward_content(struct cli_transfer *transfer, struct unpacker *unpacker,
                            const struct member *member, struct error *error)
{
    char block[TRANSFER_BLOCK];
    bool output = member_is_output(member);
    transfer->content.size = 0;
    for (uint64_t left = member->size, size; left; left -= size) {
        size = left < sizeof block ? left : sizeof block;
        if (!unpacker_read(unpacker, block, size, error))
            return false;
        if (!stream_write(transfer->daemon.out, block, size, error))
            return false;
        if (output)
            cli_transfer_note_bytes(transfer, size);
        else if (!transfer->content.size && !strcmp(member->name, MEMBER_HEADER))
            buf_add(&transfer->content, block, size);
    }
    if (!output)
        cli_transfer_note_member(transfer, member);
    return true;
}

static bool forward_members(struct cli_transfer *transfer, struct unpacker *unpacker,
                            struct error *error)
{
    struct member member;
    do {
        if (!unpacker_next(unpacker, &member, error))
            return false;
        if (!member_write(transfer->daemon.out, &member, NULL, error))
            return false;
        if (!forward_content(transfer, unpacker, &member, error))
            return false;
    } while (*member.name);
    return true;
}

static bool forward(struct cli_transfer *transfer, int fd, struct error *error)
{
    struct unpacker unpacker = {.fd = fd};
    bool ok = unpacker_open(&unpacker, error);
    if (ok)
        ok = forward_members(transfer, &unpacker, error);
    unpacker_close(&unpacker);
    return ok;
}

static bool read_outcome(struct cli_transfer *transfer, struct error *error)
{
    struct member last;
    if (!member_read(transfer->daemon.in, &last, error))
        return false;
    if (!member_read_content(transfer->daemon.in, &last, &transfer->content, error))
        return false;
    return cli_transfer_take_outcome(transfer, error);
}

/* Without the last member the daemon adds nothing. The outcome is read after a failure too: it
 * comes once the daemon has cleaned up, and says why the daemon closed the socket, if it did. */
static bool send_bundle(struct cli_transfer *transfer, int fd, struct error *error)
{
    bool sent = forward(transfer, fd, error);
    struct error daemon_error;
    shutdown(fileno(transfer->daemon.out), SHUT_WR);
    if (read_outcome(transfer, &daemon_error))
        return sent;
    if (sent || error->code == ERR_DAEMON)
        *error = daemon_error;
    return false;
}

int command_import(int argc, char **argv)
{
    struct cli_transfer transfer = {"import"};
    Bundle__Import body = BUNDLE__IMPORT__INIT;
    const struct option known[] = {{"node", no_argument, &body.node, true},
                                   {"progress", no_argument, &transfer.progress, true},
                                   {"json", no_argument, &transfer.json, true},
                                   {0}};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;)
        if (option)
            return cli_bad_option(argv);
    if (argc - optind != 1)
        return cli_usage("name one bundle");
    const char *path = argv[optind];
    struct error error;
    int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    bool ok = false;
    if (fd < 0)
        error_set_errno(&error, "open it");
    else if (cli_transfer_open(&transfer, &body.base, &error))
        ok = send_bundle(&transfer, fd, &error);
    return cli_transfer_finish(&transfer, path, "there already", stdout, ok ? NULL : &error);
}
