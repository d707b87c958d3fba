/* State machines as tables: each state lists where it may go next. Loop thread. */
#ifndef DAEMON_CORE_STATE_MACHINE_H
#define DAEMON_CORE_STATE_MACHINE_H

#include <stdint.h>

#define TO(state) (1u << (state))

struct state {
    const char *name;
    unsigned next; /* TO(a) | TO(b) */
};

/* Logs the move, and aborts if the table forbids it. Returns `to`. */
int state_machine_move(const struct state *table, const char *what, uint64_t id, int from, int to);

#endif
