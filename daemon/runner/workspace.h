/* The build's own folder, with the sent sources in it, and the environment of its commands. */
#ifndef DAEMON_RUNNER_WORKSPACE_H
#define DAEMON_RUNNER_WORKSPACE_H

#include "daemon/runner/build.h"

bool workspace_create(struct build *build, struct error *error);
void workspace_remove(struct build *build);

/* Appends what each template stands for. */
bool workspace_expand(struct build *build, char *const *templates, size_t count,
                      struct strings *out, struct error *error);

#endif
