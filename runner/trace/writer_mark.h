/* Lets runners see that they write the same file. inotify does not always show that: two equal
 * commands can run in step, and the kernel merges events that come at one instant. A mark is a
 * shared lock on one byte of the file's folder, so it blocks no one, and ends with its runner. The
 * runner has one thread. */
#ifndef RUNNER_TRACE_WRITER_MARK_H
#define RUNNER_TRACE_WRITER_MARK_H

#include <stdbool.h>

/* Opens the folder of `path` for the other two functions. They take its -1, and do nothing. */
int writer_mark_open_folder(const char *path);

void writer_mark_set(int folder, const char *path); /* until the folder is closed */
bool writer_mark_of_another(int folder, const char *path);

#endif
