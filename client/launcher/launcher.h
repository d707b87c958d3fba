/* `kerncache COMPILER ARGUMENT...`. Main thread. */
#ifndef CLIENT_LAUNCHER_LAUNCHER_H
#define CLIENT_LAUNCHER_LAUNCHER_H

#include <stdbool.h>

/* argv[0] is the compiler; `through_link` if the program was run under that name. Returns the exit
 * status. */
int launcher_main(int argc, char **argv, bool through_link);

#endif
