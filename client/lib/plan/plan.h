/* A request as the daemon will see it: made on the caller's thread, from its working folder and its
 * environment, and independent of both afterwards. One thread at a time. */
#ifndef CLIENT_LIB_PLAN_PLAN_H
#define CLIENT_LIB_PLAN_PLAN_H

#include "proto/request.h"
#include "proto/slots.h"

#include <signal.h>

enum relocate_mode {
    RELOCATE_OFF,
    RELOCATE_EXACT, /* only as a setting: RELOCATE_ON, but a JIT's module is like any other */
    RELOCATE_ON,
    RELOCATE_FORCE
};

struct plan {
    struct arena arena;
    Wire__Request request;
    Wire__Context context;
    char *label;
    Wire__Description *description; /* may be NULL */
    const char *temporary_folder;   /* for a local build */
    uint32_t thread;
    enum relocate_mode relocation;
    bool recache, disable, no_wait, no_queue, require_hit, blocking, probe, unreported;
    bool foreground;      /* the command runs in the caller's place, with its input and output */
    bool shared_by_ranks; /* the key of an unknown program lacks the variables of a rank */
    bool unknown_program; /* the program is of no known compiler family */
    bool records_times;   /* the output has the paths, sizes and times of the inputs */
    bool maps_paths;      /* an argument rewrites the paths that the output shows */
    bool through_shell;   /* the compiler hands its arguments to its steps through a shell */
    bool moves_toolkit;   /* a toolkit below /usr/local gets slots */
    bool native_gpu;      /* the compiler asks for the host's GPUs, although no argument says so */
    bool builds_here;     /* a module that no daemon may build, as its runner may be too old */
    /* Set where release 0.1 had another key for the command: returns its plan, or NULL. */
    struct plan *(*make_older)(void *data);
    void *older_data;
    volatile sig_atomic_t
        interrupted; /* the signal forwarded to the command, whose result is then not stored */
    size_t source_bytes;
};

/* On the heap, with the options that the environment sets. NULL on an error. */
struct plan *plan_new(Wire__Kind kind, struct error *error);
void plan_free(struct plan *plan);

void plan_add_fact(struct plan *plan, const char *name, const char *value);
void plan_add_source(struct plan *plan, const char *name, const void *text, size_t size);

/* Gives different sources of one name different keys, so that they are built side by side and do
 * not push each other out. The manifest, not this, keeps a result fresh. False with errno. */
bool plan_add_input(struct plan *plan, const char *path);

#endif
