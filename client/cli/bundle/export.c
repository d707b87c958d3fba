/* kerncache export */
#include "base/files.h"
#include "base/signing.h"
#include "base/staged_file.h"
#include "base/text.h"
#include "base/units.h"
#include "client/cli/bundle/cli_transfer.h"
#include "client/cli/bundle/file.h"
#include "client/cli/cli.h"
#include "proto/signature.h"

#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static struct staged_file staged = {.fd = -1}; /* static for on_signal() */

static void on_signal(int number)
{
    unlink(staged.temporary);
    signal(number, SIG_DFL);
    raise(number);
}

/* A file is replaced whole or not at all. A pipe or device is written as it is. */
static int open_target(const char *path, char *final, struct error *error)
{
    struct stat status;
    int fd = -1;
    if (!strcmp(path, "-")) {
        fd = dup(STDOUT_FILENO);
    } else if (!stat(path, &status) && !S_ISREG(status.st_mode)) {
        fd = open(path, O_WRONLY | O_CLOEXEC);
    } else if (realpath(path, final) || path_format(final, "%s", path)) {
        signal(SIGINT, on_signal);
        signal(SIGTERM, on_signal);
        staged_file_open(&staged, final, 0666);
        fd = staged.fd;
    }
    if (fd < 0)
        error_set_errno(error, "create it");
    return fd;
}

static bool pack_output(struct cli_transfer *transfer, struct packer *packer,
                        const struct member *member, struct error *error)
{
    char block[TRANSFER_BLOCK];
    bool ok = packer_begin(packer, member, error);
    for (uint64_t left = member->size, size; ok && left; left -= size) {
        size = left < sizeof block ? left : sizeof block;
        ok = stream_read(transfer->daemon.in, block, size, error) &&
             packer_write(packer, block, size, error);
        cli_transfer_note_bytes(transfer, size);
    }
    return ok;
}

static bool pack_members(struct cli_transfer *transfer, struct packer *packer,
                         struct digest *digest, struct error *error)
{
    for (struct member member; member_read(transfer->daemon.in, &member, error);) {
        if (member_is_output(&member)) {
            if (!pack_output(transfer, packer, &member, error))
                return false;
            continue;
        }
        if (!member_read_content(transfer->daemon.in, &member, &transfer->content, error))
            return false;
        if (!*member.name)
            return cli_transfer_take_outcome(transfer, error);
        bundle_digest_add(digest, bytes_of_buf(&transfer->content));
        cli_transfer_note_member(transfer, &member);
        if (!packer_begin(packer, &member, error))
            return false;
        if (!packer_write(packer, transfer->content.data, member.size, error))
            return false;
    }
    return false;
}

static bool pack_signature(struct arena *arena, struct packer *packer, const struct key_pair *key,
                           const struct digest *digest, struct error *error)
{
    Bundle__Signature *signature = signature_make(arena, key, digest);
    if (!signature)
        return fail_memory(error);
    bytes_t content = message_pack(arena, &signature->base);
    if (arena->failed)
        return fail_memory(error);
    if (!packer_begin(packer, &(struct member){content.len, MEMBER_SIGNATURE}, error))
        return false;
    return packer_write(packer, content.data, content.len, error);
}

static bool pack_bundle(struct cli_transfer *transfer, struct packer *packer,
                        const Bundle__Export *body, const struct key_pair *key, struct error *error)
{
    struct digest digest = {0};
    if (!cli_transfer_open(transfer, &body->base, error))
        return false;
    if (!packer_open(packer, error))
        return false;
    if (!pack_members(transfer, packer, &digest, error))
        return false;
    if (!transfer->outcome->entries && (body->n_names || body->n_keys))
        return fail(error, ERR_MISS, "no entry that may leave this node has such a name or key");
    if (!transfer->outcome->entries && body->used_within_ms)
        return fail(error, ERR_MISS, "no entry that may leave this node was used in that time");
    if (!transfer->outcome->entries)
        return fail(error, ERR_MISS,
                    "there is no entry to export; run the job under 'kerncache run' first, as this "
                    "user and with this cache folder");
    if (key && !pack_signature(&transfer->arena, packer, key, &digest, error))
        return false;
    return packer_seal(packer, error);
}

static bool write_bundle(struct cli_transfer *transfer, const Bundle__Export *body,
                         const char *path, const struct key_pair *key, struct error *error)
{
    static char final[PATH_MAX]; /* `staged` points here */
    struct packer packer = {.fd = open_target(path, final, error)};
    if (packer.fd < 0)
        return false;
    bool ok = pack_bundle(transfer, &packer, body, key, error);
    packer_close(&packer);
    if (staged.fd < 0)
        close_fd(&packer.fd);
    else if (ok && (fsync(staged.fd) || !staged_file_commit(&staged)))
        ok = fail_errno(error, "write the bundle");
    staged_file_discard(&staged);
    return ok;
}

/* Returns the exit status if the arguments are wrong, else EXIT_OK. */
static int parse(int argc, char **argv, struct cli_transfer *transfer, Bundle__Export *body,
                 const char **key_path)
{
    const struct option known[] = {{"name", required_argument, NULL, 'n'},
                                   {"key", required_argument, NULL, 'k'},
                                   {"used-within", required_argument, NULL, 'u'},
                                   {"scope", required_argument, NULL, 'c'},
                                   {"sign", required_argument, NULL, 's'},
                                   {"progress", no_argument, &transfer->progress, true},
                                   {"json", no_argument, &transfer->json, true},
                                   {0}};
    struct error error;
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == 'n') {
            ARENA_PUSH(&transfer->arena, body->names, body->n_names, optarg);
        } else if (option == 'k') {
            if (!*optarg || optarg[strspn(optarg, "0123456789abcdefABCDEF")])
                return cli_usage("--key: '%s' is not hexadecimal", optarg);
            ARENA_PUSH(&transfer->arena, body->keys, body->n_keys, optarg);
        } else if (option == 'u') {
            if (!parse_duration(optarg, &body->used_within_ms, &error))
                return cli_usage("--used-within: %s", error.message);
            if (!body->used_within_ms)
                return cli_usage("--used-within: it must be more than 0");
        } else if (option == 'c') {
            body->scope = optarg;
        } else if (option == 's') {
            *key_path = optarg;
        } else if (option) {
            return cli_bad_option(argv);
        }
    }
    if (argc - optind != 1)
        return cli_usage("name one file to write");
    if (!strcmp(argv[optind], "-") && (transfer->json || isatty(STDOUT_FILENO)))
        return cli_usage("a bundle on standard output suits neither --json nor a terminal");
    return EXIT_OK;
}

int command_export(int argc, char **argv)
{
    struct cli_transfer transfer = {"export"};
    Bundle__Export body = BUNDLE__EXPORT__INIT;
    const char *key_path = NULL;
    int status = parse(argc, argv, &transfer, &body, &key_path);
    if (status != EXIT_OK) {
        arena_free(&transfer.arena);
        return status;
    }
    const char *path = argv[optind];
    struct key_pair key;
    struct error error;
    bool ok = true;
    if (sodium_init() < 0)
        ok = fail(&error, ERR_SYSTEM, "libsodium could not start");
    if (ok && key_path)
        ok = key_pair_load(key_path, &key, &error);
    if (ok)
        ok = write_bundle(&transfer, &body, path, key_path ? &key : NULL, &error);
    return cli_transfer_finish(&transfer, path, "left out as damaged or gone",
                               strcmp(path, "-") ? stdout : stderr, ok ? NULL : &error);
}
