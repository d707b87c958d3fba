/* The one build that a runner does: what it was asked, and what it has found so far. */
#ifndef RUNNER_EXEC_BUILD_H
#define RUNNER_EXEC_BUILD_H

#include "proto/channel.h"
#include "proto/request.h"
#include "proto/slots.h"
#include "runner/exec/capture.h"
#include "runner/trace/trace.h"

struct build {
    struct arena arena;
    struct channel control; /* to the daemon or the client; its end cancels the build */
    const Wire__Run *run;
    const Wire__Request *request;

    struct slots slots;
    const char *work, *cwd;     /* real paths */
    const char *input;          /* the file that is standard input; NULL for the runner's own */
    struct strings environment; /* of the commands */

    struct trace trace;
    const char *tracer; /* the name of the one in use */
    struct capture printed, diagnostics;
    int status; /* of the last command, as from wait() */
    uint64_t peak_memory;

    bool time_macro, native; /* an input mentions __TIME__ or the like; -march=native */
    struct buf learned;      /* struct stamp_digest, for the stamp memo */
    struct descriptors outputs;
    Wire__Product product;
};

static inline const char *build_variable(const struct build *build, const char *name)
{
    return environment_value(build->environment.items, build->environment.count, name);
}

#endif
