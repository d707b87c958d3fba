/* Where the launcher may print words of its own. A framework parses or hashes what its compiler
 * prints, so a launcher that the job did not ask for keeps quiet there. Main thread. */
#ifndef CLIENT_LAUNCHER_MESSAGES_H
#define CLIENT_LAUNCHER_MESSAGES_H

#include "client/launcher/launch.h"

/* For `run`: notes in the environment which file is the job's standard error. */
void messages_note_job_stderr(void);

/* Prints the message, unless a program may be reading it in place of a person. */
void messages_print(const struct launch *launch, const struct error *message);

#endif
