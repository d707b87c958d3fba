/* Tells by a file's content, not by its name, whether it is a real part of a toolchain. These
 * block. Any thread. */
#ifndef TOOLCHAIN_PROGRAM_ROLE_H
#define TOOLCHAIN_PROGRAM_ROLE_H

#include <stdbool.h>

enum program_role {
    ROLE_OTHER,        /* may read any variable */
    ROLE_SCRIPT,       /* starts with #! */
    ROLE_PLAIN_SCRIPT, /* a shell script whose only command is `exec FIXED WORDS "$@"` */
    ROLE_DATA,         /* neither a script nor an ELF file; a shell would run it as a script */
    ROLE_SHELL,
    ROLE_UTILITY,      /* such as dirname: scripts run it, and no variable steers it */
    ROLE_TOOL,         /* a compiler, assembler or linker, or one of their steps */
    ROLE_SHELL_DRIVER, /* a tool that runs its steps through a shell */
    ROLE_LOADER        /* the dynamic loader */
};

struct program_identity {
    enum program_role role;
    const char *const *variables; /* what it reads beyond the families' keyed lists; may be NULL */
    bool lists_interfaces; /* it lists the network interfaces at its start, and ignores them */
};

/* A program is known by two texts among its constants. `name` is a part of its usual file name, and
 * only decides which signature is tried first, unless `needs_name` is set. */
struct program_signature {
    const char *name;
    const char *marks[2];
    bool needs_name;
    struct program_identity identity;
};

#define SIGNATURE(file, first, second, ...)                                       \
    {                                                                             \
        .name = (file), .marks = {(first), (second)}, .identity = { __VA_ARGS__ } \
    }

struct program_identity program_identify(const char *path);

/* Whether the file is a script or an ELF program that may act on variables that no family lists.
 * The answer for a real program is kept for the life of the process. */
bool program_is_wrapper(const char *path);

/* Whether the role is ROLE_SCRIPT. This reads only two bytes of a real compiler. */
bool program_is_scripted_wrapper(const char *path);

/* Whether an argument, or a text of arguments, makes a tool load code of the user's. */
bool argument_names_plugin(const char *text);

/* Whether a value of LD_PRELOAD names anything but the usual replacements of malloc(). */
bool preload_names_plugin(const char *libraries);

#endif
