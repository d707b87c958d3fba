#include "daemon/admin/bundle_reader.h"

#include "daemon/store/import.h"

#include <inttypes.h>

enum {
    LARGEST_SMALL_MEMBER = 64 * 1024 /* the header, or the signature */
};

static bool read_record(struct bundle_reader *reader, const struct member *member,
                        struct error *error)
{
    if (!member_read_content(reader->in, member, &reader->record, error))
        return false;
    if (reader->trusted && strcmp(member->name, MEMBER_SIGNATURE))
        bundle_digest_add(&reader->digest, bytes_of_buf(&reader->record));
    return true;
}

static void *read_message(struct bundle_reader *reader, const struct member *member,
                          const ProtobufCMessageDescriptor *type, struct error *error)
{
    void *message = NULL;
    if (member->size <= LARGEST_SMALL_MEMBER) {
        if (!read_record(reader, member, error))
            return NULL;
        message = message_unpack(&reader->arena, type, bytes_of_buf(&reader->record));
    }
    if (!message)
        error_set(error, ERR_INVALID, "its member '%s' is malformed", member->name);
    return message;
}

bool bundle_reader_open(struct bundle_reader *reader, struct error *error)
{
    struct member member;
    if (!member_read(reader->in, &member, error))
        return false;
    if (strcmp(member.name, MEMBER_HEADER))
        return fail(error, ERR_INVALID, "it is no bundle: its first member is not " MEMBER_HEADER);
    reader->header = read_message(reader, &member, &bundle__header__descriptor, error);
    if (!reader->header)
        return false;
    if (reader->header->format != BUNDLE_FORMAT)
        return fail(error, ERR_INVALID, "it has format %u; release %s knows format %d",
                    reader->header->format, KERNCACHE_VERSION, BUNDLE_FORMAT);
    return true;
}

void bundle_reader_close(struct bundle_reader *reader)
{
    buf_free(&reader->record);
    arena_free(&reader->arena);
}

static bool add_within_stated(uint64_t *sum, uint64_t more, uint64_t stated, const char *what,
                              struct error *error)
{
    if (more > stated - *sum)
        return fail(error, ERR_LIMIT, "it goes past its stated size of %" PRIu64 " %s", stated,
                    what);
    *sum += more;
    return true;
}

static bool expect_name(const struct member *member, const char *name, struct error *error)
{
    if (!strcmp(member->name, name))
        return true;
    return fail(error, ERR_INVALID, "it has '%s' where '%s' belongs",
                *member->name ? member->name : "its end", *name ? name : "its end");
}

static bool read_expected(struct bundle_reader *reader, struct member *member, const char *name,
                          struct error *error)
{
    if (!member_read(reader->in, member, error))
        return false;
    return expect_name(member, name, error);
}

static bool read_end(struct bundle_reader *reader, struct member *member, struct error *error)
{
    Bundle__Signature *signature = NULL;
    if (*member->name) {
        signature = read_message(reader, member, &bundle__signature__descriptor, error);
        if (!signature)
            return false;
        if (!read_expected(reader, member, "", error))
            return false;
    }
    if (!reader->trusted)
        return true;
    if (!signature_check(signature, reader->trusted, &reader->digest, error))
        return fail_within(error, "it may not enter the node's scope");
    return true;
}

bool bundle_reader_next(struct bundle_reader *reader, struct entry **entry, struct error *error)
{
    const Bundle__Header *stated = reader->header;
    struct member member;
    *entry = NULL;
    if (!member_read(reader->in, &member, error))
        return false;
    if (!*member.name || !strcmp(member.name, MEMBER_SIGNATURE))
        return read_end(reader, &member, error);
    if (!expect_name(&member, member_of_entry(reader->entries + 1, 0).name, error))
        return false;
    if (!add_within_stated(&reader->entries, 1, stated->entries, "entries", error))
        return false;
    if (!add_within_stated(&reader->record_bytes, member.size, stated->record_bytes,
                           "bytes of entries", error))
        return false;
    if (!read_record(reader, &member, error))
        return false;
    *entry = store_import_parse(bytes_of_buf(&reader->record), reader->scope, error);
    if (!*entry)
        return fail_within(error, "%s", member.name);
    return true;
}

bool bundle_reader_expect(struct bundle_reader *reader, const Wire__Output *output,
                          struct error *error)
{
    struct member member;
    if (!read_expected(reader, &member, member_of_output(reader->entries, output).name, error))
        return false;
    if (member.size != output->size)
        return fail(error, ERR_INVALID,
                    "'%s' has %" PRIu64 " bytes, not its stated size of %" PRIu64, member.name,
                    member.size, output->size);
    return add_within_stated(&reader->output_bytes, member.size, reader->header->output_bytes,
                             "bytes of outputs", error);
}
