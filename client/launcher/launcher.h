/* `kerncache COMPILER ARGUMENT...`. Main thread. */
#ifndef CLIENT_LAUNCHER_LAUNCHER_H
#define CLIENT_LAUNCHER_LAUNCHER_H

/* Names the compiler driver, such as hipcc, that the launcher has put under `run`. */
#define CATCHING_MARKER "KERNCACHE_CATCHING"

enum launcher_start {
    START_PREFIX, /* kerncache COMPILER ARGUMENT... */
    START_LINK,   /* the program was run under a compiler's name */
    START_CAUGHT  /* a job executed a compiler, and the preloaded library sent it here */
};

/* argv[0] is the compiler's name. For START_CAUGHT the file that was to be executed comes before
 * that. Returns the exit status. */
int launcher_main(int argc, char **argv, enum launcher_start start);

#endif
