/* This host's processor and GPUs, and this process's mounts. These block. Any thread. */
#ifndef BASE_HOST_H
#define BASE_HOST_H

#include "base/arena.h"

#include <sys/types.h>

/* What -march=native and -arch=native depend on: a model's name and a fingerprint of the rest. */
char *host_cpu(struct arena *arena);
char *host_gpus(struct arena *arena);

char *host_system(struct arena *arena); /* the host's name and its kernel's release and version */
char *host_user(struct arena *arena);   /* this process's user and groups, by number */

/* Equal for two processes that have the same root folder and mounts. "" if /proc is missing. */
char *host_view(struct arena *arena);

/* Whether other hosts may have this folder mounted too. */
bool is_network_folder(const char *path);

bool host_is_container(void);

/* In a container: whether the folder is part of its own root or in memory, and so on no volume. */
bool is_container_folder(const char *path);

/* Reads the umask by setting it, so only a program with one thread may call this. */
mode_t own_umask(void);

#endif
