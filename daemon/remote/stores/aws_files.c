#include "daemon/remote/stores/aws_files.h"

#include "base/files.h"
#include "base/text.h"
#include "daemon/remote/stores/abandon.h"

#include <errno.h>
#include <limits.h>
#include <pwd.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    LARGEST_FILE = 16 << 20,
    LARGEST_ACCOUNT = 16 << 10
};

struct file_read {
    char path[PATH_MAX]; /* may start with "~/" until it is read */
    struct buf text;
    struct error error;
};

static void expand_home(char *path)
{
    if (!starts_with(path, "~/"))
        return;
    char strings[LARGEST_ACCOUNT], expanded[PATH_MAX];
    struct passwd account, *found = NULL;
    const char *home = getenv("HOME");
    if (!home || *home != '/') {
        getpwuid_r(geteuid(), &account, strings, sizeof strings, &found);
        home = found ? found->pw_dir : "";
    }
    if (path_format(expanded, "%s%s", home, path + 1))
        path_format(path, "%s", expanded);
}

static void *read_on_thread(void *data)
{
    struct file_read *read = data;
    expand_home(read->path);
    read_file(read->path, LARGEST_FILE, &read->text, &read->error);
    text_unify_line_ends(&read->text);
    return NULL;
}

/* A service's home may be closed to it, or another user's. */
static bool is_absent(const struct error *error, bool named)
{
    return error->system == ENOENT || error->system == ENOTDIR ||
           (error->system == EACCES && !named);
}

static bool load(struct aws_file *file, const char *named, const char *usual, int64_t timeout_ms,
                 struct arena *arena, struct error *error)
{
    const char *path = first_set(named, usual);
    struct file_read *read = calloc(1, sizeof *read);
    if (!read)
        return fail_memory(error);
    pthread_t thread;
    int problem = ENAMETOOLONG;
    if (path_format(read->path, "%s", path))
        problem = pthread_create(&thread, NULL, read_on_thread, read);
    if (problem) {
        errno = problem;
        error_set_errno(error, "%s", path);
        free(read);
        return false;
    }
    if (!join_or_abandon(thread, timeout_ms)) /* which leaves `read` to the thread */
        return fail(error, ERR_TIMEOUT, "%s: reading it timed out", path);
    *file = (struct aws_file){.path = arena_strdup(arena, read->path),
                              .text = arena_strdup(arena, buf_text(&read->text))};
    bool ok = !read->error.code || is_absent(&read->error, named);
    if (!ok)
        *error = read->error;
    buf_free(&read->text);
    free(read);
    return ok;
}

bool aws_files_apply(struct credentials *credentials, int64_t timeout_ms, struct arena *arena,
                     struct error *error)
{
    const char *const *values = credentials->values;
    struct aws_file config, keys;
    if (!load(&config, values[AWS_CONFIG_FILE], "~/.aws/config", timeout_ms, arena, error))
        return false;
    if (!load(&keys, values[AWS_SHARED_CREDENTIALS_FILE], "~/.aws/credentials", timeout_ms, arena,
              error))
        return false;
    return credentials_add_profile(credentials, &config, &keys, arena, error);
}
