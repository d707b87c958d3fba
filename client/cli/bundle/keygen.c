/* kerncache keygen */
#include "base/files.h"
#include "base/signing.h"
#include "client/cli/cli.h"
#include "client/cli/json.h"

#include <fcntl.h>
#include <getopt.h>
#include <limits.h>
#include <unistd.h>

/* Never replaces a file: a key that is lost cannot be made again. */
static bool write_key(const char *path, struct key_text key, mode_t mode, struct error *error)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (fd < 0)
        return fail_errno(error, "create %s", path);
    bool ok = true;
    if (dprintf(fd, "%s\n", key.text) <= 0 || fsync(fd))
        ok = fail_errno(error, "write %s", path);
    close_fd(&fd);
    if (!ok)
        unlink(path);
    return ok;
}

static bool write_pair(const char *path, char *public_path, struct key_pair *pair,
                       struct error *error)
{
    if (!path_format(public_path, "%s.pub", path))
        return fail_errno(error, "%s", path);
    if (sodium_init() < 0 || crypto_sign_keypair(pair->public.bytes, pair->secret))
        return fail(error, ERR_SYSTEM, "libsodium could not make a key");
    if (!write_key(path, secret_key_text(pair), 0600, error))
        return false;
    if (write_key(public_path, public_key_text(pair->public.bytes), 0644, error))
        return true;
    unlink(path);
    return false;
}

int command_keygen(int argc, char **argv)
{
    int json = false;
    const struct option known[] = {{"json", no_argument, &json, true}, {0}};
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;)
        if (option)
            return cli_bad_option(argv);
    if (argc - optind > 1)
        return cli_usage("'%s' was not expected", argv[optind + 1]);
    const char *path = optind < argc ? argv[optind] : "kerncache.key";
    char public_path[PATH_MAX];
    struct key_pair pair;
    struct error error;
    if (!write_pair(path, public_path, &pair, &error))
        return cli_fail(&error);
    struct key_text key = public_key_text(pair.public.bytes);
    if (json)
        return json_print(json_pack("{sssoso}", "public_key", key.text, "secret_key_file",
                                    json_lossy(path), "public_key_file", json_lossy(public_path)));
    puts(key.text);
    return EXIT_OK;
}
