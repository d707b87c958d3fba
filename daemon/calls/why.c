#include "daemon/calls/why.h"

#include "daemon/log.h"

void why_note(const struct miss *miss, void (*explained)(void *data, const char *text), void *data)
{
    const char *text = miss->difference ? miss->difference : "no entry has this command";
    log_debug("%s missed: %s", miss->label, text);
    if (explained)
        explained(data, text);
}

void why_note_uncached(const struct miss *miss)
{
    log_debug("%s was not stored: %s", miss->label, miss->uncached->detail);
}
