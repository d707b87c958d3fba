/* The build's own folder, with the sent sources in it, and the environment of its commands. */
#ifndef RUNNER_EXEC_WORKSPACE_H
#define RUNNER_EXEC_WORKSPACE_H

#include "runner/exec/build.h"

bool workspace_create(struct build *build, struct error *error);
void workspace_remove(struct build *build);

/* Appends what each template stands for. */
bool workspace_expand(struct build *build, char *const *templates, size_t count,
                      struct strings *out, struct error *error);

#endif
