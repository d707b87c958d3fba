/* A request's facts: named values that go into its key. Some also steer the runner. Any thread. */
#ifndef PROTO_FACTS_H
#define PROTO_FACTS_H

#define FACT_ARCH "arch"         /* the processor's architecture */
#define FACT_CPU "cpu"           /* its model, with -march=native */
#define FACT_GPU "gpu"           /* the GPUs' models, with -arch=native */
#define FACT_CWD "cwd"           /* the working folder, when nothing may be relocated */
#define FACT_PWD "pwd"           /* the way there through a link, for a module */
#define FACT_INPUT "input"       /* "NAME fingerprint": keeps sources of one name apart */
#define FACT_KEY "key"           /* the digest of a group's key */
#define FACT_PRIVATE "private"   /* the entry stays with its user and node */
#define FACT_DETACHED "detached" /* the command runs in the work folder, not in the caller's */
#define FACT_RELOCATE "relocate" /* "force": outputs and messages may spell a slot's value */
#define FACT_DEPFILE "depfile"   /* a template for an output whose paths follow the slots */
#define FACT_STDIN "stdin"       /* the sent source that is the command's standard input */
#define FACT_OPAQUE "opaque"     /* no known compiler: it may act on whether its outputs exist */
#define FACT_TERMINAL "terminal" /* which of the command's output streams are terminals */
#define FACT_UMASK "umask"       /* of a command that may set modes itself */
#define FACT_LAYOUT "layout"     /* "N/way=M": a slot lies in another, and a prefix map shows it */
#define FACT_DEBUG "debug"       /* prefix maps cover debug information, and this working folder */
#define FACT_GENERATED "generated" /* a JIT's module: its messages may show any folder */
#define FACT_TIMES "times"     /* the output records the size and time of each source and header */
#define FACT_OUTPUTS "outputs" /* a module's outputs are all files in its work folder's out/ */
#define FACT_ENVIRONMENT "environment" /* the digest of the variables in the context */

/* Starts the namespace of a private group that is a copy of files from a framework's own folder. An
 * export leaves out this prefix and FACT_PRIVATE. */
#define ADOPTED_PREFIX "kerncache-adopted."

/* What a ROW_HOST can name besides FACT_CPU. An absolute path stands for file_time_text(). */
#define HOST_SYSTEM "system"
#define HOST_USER "user"

#endif
