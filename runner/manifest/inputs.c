#include "runner/manifest/inputs.h"

#include "base/files.h"
#include "base/text.h"
#include "runner/manifest/debug_paths.h"
#include "runner/manifest/hidden_paths.h"
#include "runner/manifest/time_macros.h"
#include "runner/sandbox/sandbox.h"
#include "toolchain/binary_format.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum {
    SNIFFED_BYTES = 1024
};

static void mark_changed(struct build *build, const char *path)
{
    trace_mark_uncached(&build->trace, REASON_INPUT_CHANGED, "%s changed during the build", path);
}

/* Whether `word` follows `before`, with only blanks between. */
static bool has_word_after(const char *text, size_t size, const char *word, const char *before)
{
    const char *end = text + size;
    for (const char *at = text; at < end; at++) {
        at = memmem(at, end - at, word, strlen(word));
        if (!at)
            break;
        const char *start = at;
        while (start > text && (start[-1] == ' ' || start[-1] == '\t'))
            start--;
        if ((size_t)(start - text) >= strlen(before) &&
            !memcmp(start - strlen(before), before, strlen(before)))
            return true;
    }
    return false;
}

static void scan_text(struct build *build, struct relocation *relocation, const char *name,
                      const char *text, size_t size, bool is_code)
{
    if (!size) /* an empty file is not mapped, so `text` is NULL */
        return;
    relocation_scan_input(relocation, text, size);
    hidden_paths_scan_text(relocation, name, text, size);
    if (is_code)
        path_macros_add_code(build->path_macros, name, text, size);
    else
        path_macros_add_options(build->path_macros, text, size);
    if (is_code && request_fact(build->request, FACT_LAYOUT))
        debug_paths_scan_text(build, relocation, name, text, size);
    build->mentions_import |= has_word_after(text, size, "import", "#");
    /* A macro with _Pragma("once") marks whichever header uses the macro. */
    build->mentions_import |= memmem(text, size, "\"once\"", 6) || memmem(text, size, "(once)", 6);
    if (has_word_after(text, size, "dependency", "pragma GCC") ||
        has_word_after(text, size, "dependency", "pragma clang") ||
        has_word_after(text, size, "dependency", "_Pragma(\"GCC") ||
        has_word_after(text, size, "dependency", "_Pragma(\"clang"))
        trace_mark_uncached(&build->trace, REASON_TIME_MACRO,
                            "%s compares the times of files with a #pragma", name);
    unsigned macros = time_macros_in(text, size, is_code);
    if (macros & MACRO_MTIME)
        trace_mark_uncached(&build->trace, REASON_TIME_MACRO, "%s uses __TIMESTAMP__", name);
    else if (macros && !build_variable(build, "SOURCE_DATE_EPOCH"))
        trace_mark_uncached(&build->trace, REASON_TIME_MACRO,
                            "%s uses __TIME__ or __DATE__, and SOURCE_DATE_EPOCH is not set", name);
    build->uses_time_macro |= macros != 0;
    if (size && memmem(text, size, "=native", 7))
        build->mentions_native = true;
}

/* A comment may stand between the two words, or a backslash that continues the line. */
static bool may_have_pragma_once(const char *text, size_t size)
{
    if (!memmem(text, size, "ragma", 5))
        return false;
    return memmem(text, size, "once", 4) || has_word_after(text, size, "\\", "pragma");
}

static bool scan_file(struct build *build, struct relocation *relocation,
                      struct traced_path *traced, int fd, struct buf *text, struct error *error)
{
    char start[SNIFFED_BYTES];
    ssize_t got = pread(fd, start, sizeof start, 0);
    if (got < 0)
        return fail_errno(error, "read %s", traced->path);
    if (binary_starts(start, got)) {
        build->reads_clang_header |= binary_is_clang_header(start, got);
        /* gcc takes no file from the paths in its precompiled header, which are for messages. */
        if (build_is_generated(build) && binary_is_gcc_header(start, got))
            return true;
        if (!hidden_paths_scan_binary(relocation, traced->path, fd))
            return fail_errno(error, "read %s", traced->path);
        return true;
    }
    text->size = 0;
    if (!read_all(fd, SIZE_MAX / 2, text, error))
        return fail_within(error, "%s", traced->path);
    /* A script or a response file has no C comments. Headers may lack an extension. */
    bool is_code = !traced->script && got && start[0] != '-';
    scan_text(build, relocation, traced->path, buf_text(text), text->size, is_code);
    traced->text = true;
    traced->pragma_once = may_have_pragma_once(buf_text(text), text->size);
    build->reads_options |= got && !is_code;
    if (traced->script)
        hidden_paths_scan_script(relocation, buf_text(text), &build->arena);
    if (traced->script) { /* bash sets these itself, from uname() and getuid() */
        build->trace.asked_system |= strstr(text->data, "HOSTNAME") != NULL;
        build->trace.asked_user |= strstr(text->data, "UID") != NULL;
    }
    if (traced->script && (strstr(text->data, "HOME") || strstr(text->data, "~/")))
        relocation_use(relocation, SLOT_HOME);
    return true;
}

/* `known` is what the memo has for the file's stamp: all zero if nothing. */
static bool find_digest(struct build *build, struct traced_path *traced, int fd,
                        const uint8_t *known, struct error *error)
{
    if (!traced->hashed && !sodium_is_zero(known, DIGEST_SIZE)) {
        memcpy(&traced->digest, known, DIGEST_SIZE);
    } else {
        struct stamp_digest learned;
        bool lasting;
        if (!hash_with_stamp(fd, &learned, &lasting))
            return fail_errno(error, "read %s", traced->path);
        if (traced->hashed && !digest_equal(&traced->digest, &learned.digest))
            mark_changed(build, traced->path);
        if (!memcmp(&learned.stamp, &traced->target.stamp, FINGERPRINT_SIZE))
            learned.stamp = sandbox_stamp(traced->path, &traced->target);
        if (lasting)
            buf_add(&build->learned, &learned, sizeof learned);
        traced->digest = learned.digest;
    }
    traced->hashed = true;
    return true;
}

static bool scan_and_hash(struct build *build, struct relocation *relocation,
                          struct traced_path *traced, const uint8_t *known, struct buf *text,
                          struct error *error)
{
    int fd = open_to_hash(traced->path);
    if (fd < 0 && errno == EACCES && !(traced->uses & USE_EXEC)) {
        traced->hashed = false; /* the build could not read the file either */
        return true;
    }
    if (fd < 0 && errno == ENOENT) {
        mark_changed(build, traced->path);
        return true;
    }
    if (fd < 0)
        return fail_errno(error, "read %s", traced->path);
    bool ok = scan_file(build, relocation, traced, fd, text, error);
    if (ok)
        ok = find_digest(build, traced, fd, known, error);
    close_fd(&fd);
    return ok;
}

/* Returns a digest for each file that the build read, in the order of the trace, or NULL. */
static const uint8_t *query_memo(struct build *build, struct error *error)
{
    const struct deadline no_deadline = {.at = INT64_MAX, .cancel = -1};
    struct buf stamps = {0};
    EACH_TRACED_PATH (&build->trace, traced) {
        if (!traced_path_is_read(traced))
            continue;
        struct fingerprint stamp = sandbox_stamp(traced->path, &traced->target);
        buf_add(&stamps, &stamp, sizeof stamp);
    }
    Wire__StampQuery query = WIRE__STAMP_QUERY__INIT;
    query.stamps = bytes_of_buf(&stamps);
    size_t expected = stamps.size / FINGERPRINT_SIZE * DIGEST_SIZE;
    bool sent;
    if (stamps.failed)
        sent = fail_memory(error);
    else
        sent = channel_send(&build->control, &query.base, NULL, no_deadline, error);
    buf_free(&stamps);
    if (!sent)
        return NULL;
    Wire__Frame *reply = channel_receive(&build->control, &build->arena, no_deadline, error);
    if (!reply)
        return NULL;
    if (reply->body_case == WIRE__FRAME__BODY_STAMP_REPLY &&
        reply->stamp_reply->digests.len == expected)
        return expected ? reply->stamp_reply->digests.data : (const uint8_t *)"";
    error_set(error, ERR_PROTOCOL, "the stamp memo's reply is malformed");
    return NULL;
}

static bool is_unchanged(const struct traced_path *traced)
{
    struct file_info self = file_stat(AT_FDCWD, traced->path, AT_SYMLINK_NOFOLLOW), target = self;
    if (self.type != traced->self.type || self.type == FILE_TYPE_FAILED)
        return false;
    if (self.type == FILE_TYPE_LINK) {
        if (self.inode != traced->self.inode || self.ctime_ns != traced->self.ctime_ns)
            return false;
        target = file_stat(AT_FDCWD, traced->path, 0);
    }
    return traced_path_is_read(traced)
               ? same_stamp(&target, &traced->target)
               : target.type == traced->target.type && target.type != FILE_TYPE_FAILED;
}

static void scan_request(struct build *build, struct relocation *relocation)
{
    const Wire__Request *request = build->request;
    for (size_t i = 0; i < request->n_sources; i++) {
        bytes_t content = build->run->context->contents[i];
        scan_text(build, relocation, request->sources[i]->name, (const char *)content.data,
                  content.len, true);
    }
    /* The arguments and variables are scanned as templates, which contain no slot's value. Each
     * gets a slash after it, so that a final component counts as a folder's name. */
    struct buf words = {0};
    for (size_t i = 0; i < request->n_commands; i++)
        for (size_t j = 0; j < request->commands[i]->n_argv; j++)
            buf_printf(&words, "%s/\n", request->commands[i]->argv[j]);
    for (size_t i = 0; i < request->n_environment; i++)
        buf_printf(&words, "%s/\n", request->environment[i]);
    scan_text(build, relocation, "the command line", words.data, words.size, false);
    build->arena.failed |= words.failed;
    buf_free(&words);
}

bool inputs_verify(struct build *build, struct relocation *relocation, struct error *error)
{
    build->path_macros = path_macros_new(&build->arena, build_is_generated(build));
    if (!build->path_macros)
        return fail_memory(error);
    const uint8_t *known = query_memo(build, error);
    bool ok = known;
    struct buf text = {0};
    scan_request(build, relocation);
    for (struct traced_path *traced = build->trace.paths; ok && traced; traced = traced->hh.next) {
        if (traced_path_is_read(traced)) {
            ok = scan_and_hash(build, relocation, traced, known, &text, error);
            known += DIGEST_SIZE;
        }
        if (traced->link)
            relocation_scan_input(relocation, traced->link, strlen(traced->link));
        /* is_unchanged() comes last, so that it also covers the time spent hashing. */
        if (!traced->dropped && (traced_path_is_read(traced) || !(traced->uses & USES_CHANGING)) &&
            !is_unchanged(traced))
            mark_changed(build, traced->path);
    }
    buf_free(&text);
    if (ok)
        hidden_paths_tie(build, relocation, build->path_macros);
    path_macros_free(build->path_macros);
    return ok;
}
