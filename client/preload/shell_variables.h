/* Shows the variables that `run` made up, such as CC, to shell scripts and to nobody else: a build
 * tool that saw them would choose other compilers than it does without `run`. Only while the
 * process starts. */
#ifndef CLIENT_PRELOAD_SHELL_VARIABLES_H
#define CLIENT_PRELOAD_SHELL_VARIABLES_H

/* Adds them to `environ` in a shell, and takes them out in any other program. */
void shell_variables_apply(void);

#endif
