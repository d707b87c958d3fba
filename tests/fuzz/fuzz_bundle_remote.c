/* The same bytes as a remote index, a URL, files of credentials, S3's keys and a signing key. */
#include "daemon/remote/remote_index.h"
#include "daemon/remote/stores/key_command.h"
#include "tests/fuzz/fuzz.h"

static void read_remote_index(bytes_t bytes, struct arena *arena)
{
    struct error error;
    struct public_key known = {0};
    const Bundle__RemoteIndex *remote_index =
        message_unpack(arena, &bundle__remote_index__descriptor, bytes);
    for (size_t i = 0; remote_index && i < remote_index->n_records; i++)
        if (remote_index_open_record(remote_index->records[i],
                                     &(struct shared_scope){"own", "team"}, &(struct digest){0},
                                     &(struct keyring){&known, 1}, &error))
            abort();
    Bundle__Signature signature = BUNDLE__SIGNATURE__INIT;
    Bundle__Record record = BUNDLE__RECORD__INIT;
    record.variant = signature.signer = bytes_of(&known, sizeof known);
    record.signature = &signature;
    remote_index = message_unpack(arena, &bundle__remote_index__descriptor,
                                  remote_index_add(bytes, &record, arena));
    if (!remote_index || !remote_index->n_records || remote_index->n_records > MAX_VARIANTS)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct arena arena = {0};
    struct error error;
    struct credentials credentials = {0};
    const char *text = arena_copy(&arena, data, size);
    read_remote_index(bytes_of(data, size), &arena);
    credentials_parse(&credentials, text, &arena, &error);
    remote_url_parse(&(struct remote_url){0}, text, &credentials, &arena, &error);
    remote_url_parse(&(struct remote_url){0}, "s3://bucket", &credentials, &arena, &error);
    struct aws_file file = {.path = "file", .text = text};
    credentials_add_profile(&credentials, &file, &file, &arena, &error);
    remote_url_parse(&(struct remote_url){0}, "s3://bucket", &credentials, &arena, &error);
    key_command_parse(text, &(struct issued_keys){0}, &arena, &error);
    public_key_parse(text, &(struct public_key){0}, &error);
    key_pair_parse(text, &(struct key_pair){0}, &error);
    arena_free(&arena);
    return 0;
}
