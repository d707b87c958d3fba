#include "client/cli/bundle/file.h"
#include "base/files.h"

#include <criterion/criterion.h>
#include <unistd.h>

TestSuite(bundle_file, .timeout = 60);

static const char content[] = "the same words, the same words, the same words";

static bool is_accepted(const struct buf *bytes, size_t size)
{
    struct error error;
    struct member member;
    char block[sizeof content];
    struct unpacker unpacker = {.fd = memory_file("bundle", bytes->data, size, &error)};
    lseek(unpacker.fd, 0, SEEK_SET);
    bool ok = unpacker_open(&unpacker, &error) && unpacker_next(&unpacker, &member, &error) &&
              unpacker_read(&unpacker, block, sizeof block, &error) &&
              unpacker_next(&unpacker, &member, &error) && !*member.name;
    unpacker_close(&unpacker);
    close_fd(&unpacker.fd);
    return ok;
}

Test(bundle_file, every_changed_bit_and_every_cut_is_noticed)
{
    struct error error;
    struct buf bytes = {0};
    struct packer packer = {.fd = memory_file("bundle", "", 0, &error)};
    cr_assert(packer_open(&packer, &error) &&
              packer_begin(&packer, &(struct member){.size = sizeof content, .name = "1/caf\xe9"},
                           &error) &&
              packer_write(&packer, content, sizeof content, &error) &&
              packer_seal(&packer, &error));
    packer_close(&packer);
    cr_assert(!lseek(packer.fd, 0, SEEK_SET) && read_all(packer.fd, MIB, &bytes, &error));
    cr_assert(is_accepted(&bytes, bytes.size));
    for (size_t at = 0; at < bytes.size; at++) {
        cr_assert_not(is_accepted(&bytes, at), "cut at %zu", at);
        for (int bit = 1; bit < 256; bit *= 2) {
            bytes.data[at] ^= bit;
            cr_assert_not(is_accepted(&bytes, bytes.size), "byte %zu changed", at);
            bytes.data[at] ^= bit;
        }
    }
    buf_free(&bytes);
}
