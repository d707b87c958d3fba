/* This process's ancestors, by which the daemon tells a request made under a lease. Any thread. */
#ifndef CLIENT_LIB_TRANSPORT_ANCESTORS_H
#define CLIENT_LIB_TRANSPORT_ANCESTORS_H

#include "proto/frame.h"

void ancestors_describe(struct arena *arena, Wire__Build *build);

#endif
