#include "client/lib/api/receipt.h"

#include "base/file_info.h"
#include "base/files.h"
#include "base/text.h"
#include "proto/manifest.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A write this long before the request may have the same ctime as one after it. */
#define TICK_NS INT64_C(20000000)
#define COARSE_TICK_NS INT64_C(2000000000)

struct receipt {
    struct plan *plan;
    struct slots slots;
    struct strings outputs;
    int64_t asked_ns;
    struct buf text;
};

static struct slots slots_of(struct plan *plan)
{
    return (struct slots){
        .arena = &plan->arena, .values = plan->context.slots, .count = plan->context.n_slots};
}

static void add_row(struct receipt *receipt, const char *kind, const char *name, const char *value,
                    const char *stamp)
{
    const char *fields[] = {kind, name, value, stamp};
    for (size_t i = 0; i < COUNT(fields); i++)
        buf_add(&receipt->text, fields[i], strlen(fields[i]) + 1);
}

/* Paths in a command's folder are relative, so that a copy of the folder has true receipts. */
static const char *portable_path(struct receipt *receipt, const char *path)
{
    const char *cwd = slot_value(&receipt->slots, SLOT_CWD, false);
    size_t size = strlen(cwd);
    if (receipt->plan->foreground && size && starts_with(path, cwd) && path[size] == '/')
        return path + size + 1;
    return path;
}

static void add_outputs(struct receipt *receipt, const Wire__Product *product)
{
    for (size_t i = 0; i < product->n_outputs; i++) {
        const Wire__Output *output = product->outputs[i];
        const char *path = *output->path ? template_expand(&receipt->slots, output->path) : "";
        if (!path || output->digest.len != DIGEST_SIZE)
            continue;
        path = portable_path(receipt, path);
        strings_add(&receipt->plan->arena, &receipt->outputs, path);
        add_row(receipt, "output", path, hex(output->digest.data, DIGEST_SIZE).text, "");
    }
}

static void add_file(struct receipt *receipt, const char *path, const uint8_t *digest)
{
    char stamp[96] = "";
    struct file_info info = file_stat(AT_FDCWD, path, 0);
    int64_t tick = info.coarse ? COARSE_TICK_NS : TICK_NS;
    if (info.type == FILE_TYPE_REGULAR && info.ctime_ns < receipt->asked_ns - tick)
        snprintf(stamp, sizeof stamp, "%" PRIu64 " %" PRId64 " %" PRId64 " %" PRIu64, info.size,
                 info.mtime_s, info.ctime_ns, info.inode);
    add_row(receipt, "file", path, hex(digest, DIGEST_SIZE).text, stamp);
}

/* These change with the host or with any installed package, and would rebuild for nothing. The
 * libraries to which ld.so.cache leads have rows of their own. */
static bool is_incidental(const char *path)
{
    static const char *const paths[] = {"/etc/ld.so.cache", "/proc/*", "/sys/*", "/dev/*", NULL};
    return matches_any(path, paths);
}

static void add_path(struct receipt *receipt, const struct row *row)
{
    const char *path = row->path;
    if (row->slot != SLOT_NONE)
        path = arena_printf(&receipt->plan->arena, "%s%s%s",
                            slot_value(&receipt->slots, row->slot, false), *path ? "/" : "", path);
    path = portable_path(receipt, path);
    if (is_incidental(path) ||
        strings_contain(receipt->outputs.items, receipt->outputs.count, path))
        return;
    if (row->kind == ROW_FILE)
        add_file(receipt, path, row->digest);
    else if (row->kind == ROW_LINK)
        add_row(receipt, "link", path, row->value, "");
    else
        add_row(receipt, "absent", path, "", "");
}

/* The program of this name that PATH leads to, or "". */
static const char *first_in_path(struct receipt *receipt, const char *name)
{
    const Wire__Context *context = &receipt->plan->context;
    const char *list = environment_value(context->environment, context->n_environment, "PATH");
    struct strings found = search_path(&receipt->plan->arena, list, name, 1);
    return found.count ? found.items[0] : "";
}

static void add_compiler(struct receipt *receipt)
{
    const char *program =
        template_expand(&receipt->slots, receipt->plan->request.commands[0]->argv[0]);
    if (program && !strcmp(program, first_in_path(receipt, path_name(program))))
        add_row(receipt, "search", path_name(program), program, "");
}

/* Of the variables in a key, those that choose headers, libraries or flags. Others, such as
 * LD_LIBRARY_PATH, often differ between jobs that share a framework's folder. */
static void add_variables(struct receipt *receipt)
{
    static const char *const names[] = {
        "CPATH",      "C_INCLUDE_PATH",     "CPLUS_INCLUDE_PATH", "LIBRARY_PATH",
        "NVCC_CCBIN", "NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"};
    const Wire__Request *request = &receipt->plan->request;
    for (size_t i = 0; i < COUNT(names); i++) {
        const char *template =
            environment_value(request->environment, request->n_environment, names[i]);
        const char *value = template ? template_expand(&receipt->slots, template) : "";
        if (value)
            add_row(receipt, "variable", names[i], value, "");
    }
}

const char *receipt_path_of_command(struct plan *plan, const Wire__Product *product)
{
    struct stat status;
    if (lstat(RECEIPT_FOLDER, &status) || !S_ISDIR(status.st_mode) || status.st_uid != geteuid())
        return NULL;
    struct slots slots = slots_of(plan);
    for (size_t i = 0; i < product->n_outputs; i++) {
        const char *path = template_expand(&slots, product->outputs[i]->path);
        if (path && product->outputs[i]->role == WIRE__OUTPUT__ROLE__PLAIN) {
            struct fingerprint name = fingerprint_of(path, strlen(path));
            return arena_printf(&plan->arena, RECEIPT_FOLDER "/%s", hex(&name, sizeof name).text);
        }
    }
    return NULL;
}

void receipt_write(struct plan *plan, const Wire__Product *product, int64_t asked_ns,
                   const char *path)
{
    struct receipt receipt = {.plan = plan, .slots = slots_of(plan), .asked_ns = asked_ns};
    add_row(&receipt, "receipt", "1", "", "");
    add_outputs(&receipt, product);
    add_compiler(&receipt);
    add_variables(&receipt);
    struct manifest_reader reader;
    manifest_open(&reader, product);
    for (struct row row; manifest_next(&reader, &row);) {
        if (row.kind == ROW_SEARCH && *row.value)
            add_row(&receipt, "search", row.path, first_in_path(&receipt, row.path), "");
        else if (row.kind == ROW_FILE || row.kind == ROW_LINK || row.kind == ROW_ABSENT)
            add_path(&receipt, &row);
    }
    struct error ignored;
    if (!reader.malformed && !receipt.text.failed && !plan->arena.failed)
        write_file(path, receipt.text.data, receipt.text.size, 0666, &ignored);
    buf_free(&receipt.text);
}
