/* kerncache import */
#include "client/cli/bundle/file.h"
#include "client/cli/bundle/transfer.h"
#include "client/cli/cli.h"

#include <fcntl.h>
#include <getopt.h>
#include <sys/socket.h>
#include <unistd.h>

static bool forward_content(struct courier *courier, struct unpacker *unpacker,
                            const struct member *member, struct error *error)
{
    char block[TRANSFER_BLOCK];
    bool output = member_is_output(member);
    courier->content.size = 0;
    for (uint64_t left = member->size, size; left; left -= size) {
        size = left < sizeof block ? left : sizeof block;
        if (!unpacker_read(unpacker, block, size, error) ||
            !stream_write(courier->daemon.out, block, size, error))
            return false;
        if (output)
            courier_note_bytes(courier, size);
        else if (!courier->content.size && !strcmp(member->name, MEMBER_HEADER))
            buf_add(&courier->content, block, size);
    }
    if (!output)
        courier_note_member(courier, member);
    return true;
}

static bool forward(struct courier *courier, int fd, struct error *error)
{
    struct unpacker unpacker = {.fd = fd};
    struct member member;
    bool ok = unpacker_open(&unpacker, error);
    do
        ok = ok && unpacker_next(&unpacker, &member, error) &&
             member_write(courier->daemon.out, &member, NULL, error) &&
             forward_content(courier, &unpacker, &member, error);
    while (ok && *member.name);
    unpacker_close(&unpacker);
    return ok;
}

/* Without the last member the daemon adds nothing. Its answer says that it has cleaned up, and if
 * it hung up on us, why. */
static bool deliver(struct courier *courier, int fd, struct error *error)
{
    bool sent = forward(courier, fd, error);
    struct error theirs;
    struct member last;
    shutdown(fileno(courier->daemon.out), SHUT_WR);
    if (member_read(courier->daemon.in, &last, &theirs) &&
        member_read_content(courier->daemon.in, &last, &courier->content, &theirs) &&
        courier_take_outcome(courier, &theirs))
        return sent;
    if (sent || error->code == ERR_DAEMON)
        *error = theirs;
    return false;
}

int command_import(int argc, char **argv)
{
    struct courier courier = {"import"};
    Bundle__Import body = BUNDLE__IMPORT__INIT;
    const struct option known[] = {{"node", no_argument, &body.node, true},
                                   {"progress", no_argument, &courier.progress, true},
                                   {"json", no_argument, &courier.json, true},
                                   {0}};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;)
        if (option)
            return cli_bad_option(argv);
    if (argc - optind != 1)
        return cli_usage("name one bundle");
    const char *path = argv[optind];
    struct error error;
    int fd = strcmp(path, "-") ? open(path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
    bool ok = (fd >= 0 || fail_errno(&error, "open it")) &&
              courier_open(&courier, &body.base, &error) && deliver(&courier, fd, &error);
    return courier_finish(&courier, path, "there already", stdout, ok ? NULL : &error);
}
