/* A bundle's file, as the CLI unpacks it. A plain tar is taken too, which reaches further. */
#include "base/files.h"
#include "base/text.h"
#include "client/cli/bundle/file.h"
#include "tests/fuzz/fuzz.h"

#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct error error;
    struct unpacker unpacker = {.fd = memory_file("bundle", data, size, &error)};
    struct member member;
    char block[512];
    bool ok = lseek(unpacker.fd, 0, SEEK_SET) == 0 && unpacker_open(&unpacker, &error);
    while (ok && unpacker_next(&unpacker, &member, &error) && *member.name) {
        if (!is_plain_path(member.name))
            abort();
        ok = member.size <= sizeof block && unpacker_read(&unpacker, block, member.size, &error);
    }
    unpacker_close(&unpacker);
    close_fd(&unpacker.fd);
    return 0;
}
