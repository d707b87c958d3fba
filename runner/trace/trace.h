/* The record of every path that a build touched, and of what was there at that moment. A tracer
 * calls trace_observe() while the traced call waits. The runner has one thread. */
#ifndef RUNNER_TRACE_TRACE_H
#define RUNNER_TRACE_TRACE_H

#include "base/file_info.h"
#include "proto/reason.h"
#include "runner/trace/watch.h"

#include <uthash.h>

enum path_use {
    USE_PROBE = 1 << 0,    /* stat() or access() */
    USE_NOFOLLOW = 1 << 1, /* lstat() or readlink() */
    USE_READ = 1 << 2,
    USE_EXEC = 1 << 3,
    USE_LIST = 1 << 4,
    USE_CREATE = 1 << 5, /* from here on, the content is the build's own */
    USE_UPDATE = 1 << 6, /* opened for writing with its content kept, or given a new mode */
    USE_APPEND = 1 << 7,
    USE_REMOVE = 1 << 8,
    USE_MODE = 1 << 10,     /* with USE_UPDATE: only the mode is set */
    USE_TOUCH = 1 << 11,    /* with USE_UPDATE: only the times are set, to the present */
    USE_ENTER = 1 << 12,    /* chdir() or O_PATH: later paths may start here */
    USE_MAY_READ = 1 << 13, /* access() with R_OK */
    USE_MAY_WRITE = 1 << 14,
    USE_MAY_EXECUTE = 1 << 15,
    USES_ACCESS = USE_MAY_READ | USE_MAY_WRITE | USE_MAY_EXECUTE,

    /* No row holds these, and no hit repeats them. They never stay in a traced_path. */
    USE_GET_ATTRIBUTE = 1 << 24, /* an extended attribute is read */
    USE_SET_ATTRIBUTE = 1 << 25, /* an extended attribute, an owner or a chosen time is set */
    USE_FILESYSTEM = 1 << 26,    /* statfs() */
    USE_TEST_LOCK = 1 << 27,     /* a lock is tried, not waited for */
    USES_UNRECORDED = USE_GET_ATTRIBUTE | USE_SET_ATTRIBUTE | USE_FILESYSTEM | USE_TEST_LOCK,

    USES_CONTENT = USE_READ | USE_EXEC,
    USES_FOLLOWING = USE_PROBE | USES_CONTENT | USE_LIST,
    USES_CHANGING = USE_CREATE | USE_UPDATE | USE_APPEND | USE_REMOVE,
};

struct traced_path {
    char *path; /* absolute and tidy */
    unsigned uses;
    bool relative, absolute; /* how the build named the path: from `cwd`, or not */
    bool script;             /* executed, and starts with #! */
    bool hashed;             /* `digest` is set */
    bool dropped;            /* the path turned out to be no input */
    bool searched;           /* a search of PATH found the file */
    bool read_by_absolute;   /* opened or executed by its absolute path */
    bool text, pragma_once;  /* what inputs_verify() found the content to be and to hold */
    bool operand;            /* a text file that an argument names */
    unsigned macro_uses;     /* of enum path_macro_use */
    struct file_info self;   /* lstat(), before the build touched the path */
    struct file_info target; /* stat(), at the same time */
    char *link;              /* the link's text */
    struct digest digest;
    struct changed_file *changed;    /* see changes.h; NULL if no change can have succeeded */
    bool ignored_log;                /* appended to, and named in KERNCACHE_IGNORE_APPENDS */
    unsigned granted;                /* those of USES_ACCESS in `uses` that access() allows */
    const char *types;               /* see listing_types(); only for an opaque command */
    struct traced_path *next_folder; /* see trace.opened_folders */
    bool asked_by_other;             /* before any change, by a program that is no compiler */
    UT_hash_handle hh;
};

enum {
    MOST_INHERITED = 32
};

struct trace {
    struct arena *arena;
    const char *cwd, *work;      /* real paths */
    bool native_cpu, native_gpu; /* the key names the CPU or GPU, so the build may query it */
    bool stdin_known;            /* standard input is empty, or in the key */
    bool opaque;                 /* the command is no known compiler */
    const char *ignored_appends; /* as in Run */
    struct traced_path *paths;   /* in the order first seen */
    bool has_unlisted_folder;    /* one was opened without O_DIRECTORY */
    struct traced_path *opened_folders; /* see trace_observe_folder_links() */
    bool asked_system, asked_user;      /* the result may show host_system() or host_user() */
    bool read_environment;              /* a program read all its variables from /proc */
    bool marked_temporary; /* USE_SET_ATTRIBUTE in the work folder, or on an O_TMPFILE */
    struct traced_process *processes;
    struct {
        int fds[MOST_INHERITED];
        size_t count;
    } inherited;      /* see inherited.h */
    const char *call; /* the name of the system call that is being observed */

    pid_t caller;    /* the thread that made that call */
    unsigned change; /* what the call does to the path: enum change_bit */

    /* These belong to changes.c. */
    struct watch watch;
    size_t change_count;
    pid_t known_caller; /* to which the next field applies */
    bool caller_is_toolchain;
    const char *move_path; /* the source of the rename that is being observed */
    struct changed_file *move_source;
    struct traced_path *just_opened; /* the last file opened to read, if that was its first time */

    bool uncached;
    enum reason reason;
    char detail[512];

    /* Called before the build removes a file from its work folder. */
    void (*on_temporary)(void *data, const char *path);
    void *data;
};

#define EACH_TRACED_PATH(trace, at) \
    for (struct traced_path *at = (trace)->paths; at; at = at->hh.next)

void trace_observe(struct trace *trace, const char *path, bool relative, unsigned uses);

/* A path that starts at a descriptor, or in a folder that the build has entered, is recorded from
 * that folder's real path. This records the links by which the build reached such folders. */
void trace_observe_folder_links(struct trace *trace);

struct traced_path *trace_find(const struct trace *trace, const char *path);

/* The result will not be stored. Only the first reason is kept. */
void trace_mark_uncached(struct trace *trace, enum reason reason, const char *format, ...)
    PRINTF_LIKE(3);

/* The same, because of the call that is being observed. `why` completes "..., which". */
void trace_refuse_call(struct trace *trace, enum reason reason, const char *why);

/* Whether the build read this file's content as it was before the build. */
static inline bool traced_path_is_read(const struct traced_path *traced)
{
    return !traced->dropped && traced->uses & USES_CONTENT &&
           traced->target.type == FILE_TYPE_REGULAR;
}

#endif
