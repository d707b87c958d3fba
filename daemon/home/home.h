/* The home store, through which one user's nodes share entries where the cache folder is on a
 * network filesystem. Loop thread, unless noted. */
#ifndef DAEMON_HOME_HOME_H
#define DAEMON_HOME_HOME_H

#include "daemon/home/home_folder.h"

/* `reload` is called when the folder is no longer what home_use() got. `service_folder` is the
 * cache folder of a service that keeps its store in hosts/NAME, or NULL. */
void home_open(void (*reload)(void), const char *service_folder);

/* Before remote_configure(), with the result of home_folder_open(). */
void home_use(const struct home_folder *folder);
const struct home_folder *home_in_use(void);

void home_tick(void);
void home_stop(void);

/* `error` is NULL if all went well. It may be called at once. */
typedef void home_done_fn(void *data, const struct error *error);

/* Trims the store, and clears away the hosts' folders that are abandoned. */
void home_collect(home_done_fn *done, void *data);

/* Uploads the entries that the node's store has gained since a time of wall_ms(), in the
 * background. */
void home_share_since(int64_t since_ms);

/* Deletes the entries with these keys, which must last until `done`. */
void home_delete(const struct digest *keys, size_t count, home_done_fn *done, void *data);

#endif
