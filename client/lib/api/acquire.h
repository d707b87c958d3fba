/* Takes a request from its plan to its result: the client's side of the protocol. It blocks.
 * One thread per exchange. */
#ifndef CLIENT_LIB_API_ACQUIRE_H
#define CLIENT_LIB_API_ACQUIRE_H

#include "client/lib/api/exchange.h"

/* Fills in the exchange's result. If the daemon is lost, connects and asks again. */
void acquire_run(struct exchange *exchange);

/* Writes the result's receipt, if one is wanted. acquire_run() does this itself. */
void acquire_leave_receipt(struct exchange *exchange, int64_t asked_ns);

#endif
