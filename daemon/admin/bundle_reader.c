#include "daemon/admin/bundle_reader.h"

#include "daemon/store/import.h"

#include <inttypes.h>

enum {
    LARGEST_SMALL_MEMBER = 64 * 1024 /* the header, or the signature */
};

static bool read_record(struct contents *contents, const struct member *member, struct error *error)
{
    if (!member_read_content(contents->in, member, &contents->record, error))
        return false;
    if (contents->trusted && strcmp(member->name, MEMBER_SIGNATURE))
        bundle_digest_add(&contents->digest, bytes_of_buf(&contents->record));
    return true;
}

static void *read_message(struct contents *contents, const struct member *member,
                          const ProtobufCMessageDescriptor *type, struct error *error)
{
    bool fits = member->size <= LARGEST_SMALL_MEMBER;
    if (fits && !read_record(contents, member, error))
        return NULL;
    void *message =
        fits ? message_unpack(&contents->arena, type, bytes_of_buf(&contents->record)) : NULL;
    if (!message)
        error_set(error, ERR_INVALID, "its member '%s' is malformed", member->name);
    return message;
}

bool contents_open(struct contents *contents, struct error *error)
{
    struct member member;
    if (!member_read(contents->in, &member, error))
        return false;
    if (strcmp(member.name, MEMBER_HEADER))
        return fail(error, ERR_INVALID, "it is no bundle: its first member is not " MEMBER_HEADER);
    contents->header = read_message(contents, &member, &bundle__header__descriptor, error);
    return contents->header &&
           (contents->header->format == BUNDLE_FORMAT ||
            fail(error, ERR_INVALID, "it has format %u; release %s knows format %d",
                 contents->header->format, KERNCACHE_VERSION, BUNDLE_FORMAT));
}

void contents_close(struct contents *contents)
{
    buf_free(&contents->record);
    arena_free(&contents->arena);
}

static bool count(uint64_t *sum, uint64_t more, uint64_t stated, const char *what,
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
    return !strcmp(member->name, name) ||
           fail(error, ERR_INVALID, "it has '%s' where '%s' belongs",
                *member->name ? member->name : "its end", *name ? name : "its end");
}

static bool finish(struct contents *contents, struct member *member, struct error *error)
{
    Bundle__Signature *signature = NULL;
    if (*member->name &&
        !((signature = read_message(contents, member, &bundle__signature__descriptor, error)) &&
          member_read(contents->in, member, error) && expect_name(member, "", error)))
        return false;
    return !contents->trusted ||
           signature_check(signature, contents->trusted, &contents->digest, error) ||
           fail_within(error, "it may not enter the node's scope");
}

bool contents_next(struct contents *contents, struct entry **entry, struct error *error)
{
    const Bundle__Header *stated = contents->header;
    struct member member;
    *entry = NULL;
    if (!member_read(contents->in, &member, error))
        return false;
    if (!*member.name || !strcmp(member.name, MEMBER_SIGNATURE))
        return finish(contents, &member, error);
    if (!expect_name(&member, member_of_entry(contents->entries + 1, 0).name, error) ||
        !count(&contents->entries, 1, stated->entries, "entries", error) ||
        !count(&contents->record_bytes, member.size, stated->record_bytes, "bytes of entries",
               error) ||
        !read_record(contents, &member, error))
        return false;
    *entry = store_import_parse(bytes_of_buf(&contents->record), contents->scope, error);
    return *entry || fail_within(error, "%s", member.name);
}

bool contents_expect(struct contents *contents, const Wire__Output *output, struct error *error)
{
    struct member member;
    if (!member_read(contents->in, &member, error) ||
        !expect_name(&member, member_of_output(contents->entries, output).name, error))
        return false;
    if (member.size != output->size)
        return fail(error, ERR_INVALID,
                    "'%s' has %" PRIu64 " bytes, not its stated size of %" PRIu64, member.name,
                    member.size, output->size);
    return count(&contents->output_bytes, member.size, contents->header->output_bytes,
                 "bytes of outputs", error);
}
