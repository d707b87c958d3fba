/* The one build that a runner does: the request, and the results so far. The runner has one thread.
 */
#ifndef RUNNER_EXEC_BUILD_H
#define RUNNER_EXEC_BUILD_H

#include "proto/channel.h"
#include "proto/request.h"
#include "proto/slots.h"
#include "runner/exec/capture.h"
#include "runner/trace/trace.h"

struct build {
    struct arena arena;
    struct channel control; /* to the daemon or the client; closing it cancels the build */
    const Wire__Run *run;
    const Wire__Request *request;

    struct slots slots;
    const char *work, *cwd;     /* real paths */
    const char *input;          /* the file that is standard input; NULL for the runner's own */
    struct strings environment; /* of the commands */

    struct trace trace;
    const char *tracer; /* the name of the tracer in use */
    struct capture printed, diagnostics;
    int status;        /* of the last command, as from wait() */
    bool lost_process; /* a program of the build died of a signal, which may have been SIGKILL */
    uint64_t peak_memory;

    /* The first program or plugin of the build that is no part of a known toolchain, or NULL. Set
     * before the outputs are collected. */
    const char *wrapper;
    struct {
        bool all;             /* a program ran that may read any variable */
        struct strings names; /* those that count although the key lacks them */
        const char *words;    /* the request's arguments and variables, one to a line */
    } variables;

    bool uses_time_macro;            /* an input mentions __TIME__ or the like */
    bool mentions_native;            /* an input has "=native", as in -march=native */
    bool mentions_import;            /* #import or _Pragma may read any header only once */
    bool reads_options;              /* an input is a script or a response file */
    bool reads_clang_header;         /* an input is a header that clang precompiled */
    struct path_macros *path_macros; /* of the text inputs, during inputs_verify() */
    struct buf learned;              /* new struct stamp_digest records, for the stamp memo */
    struct descriptors outputs;
    Wire__Product product;
};

static inline const char *build_variable(const struct build *build, const char *name)
{
    return environment_value(build->environment.items, build->environment.count, name);
}

/* Whether the module's messages and line tables may show the folders of another build. */
static inline bool build_is_generated(const struct build *build)
{
    return request_fact(build->request, FACT_GENERATED);
}

/* Whether the daemon builds for a client of release 0.1, which sends only PATH and HOME. */
static inline bool build_lacks_variables(const struct build *build)
{
    return !build->run->context->whole_environment && !build->run->n_sandbox;
}

#endif
