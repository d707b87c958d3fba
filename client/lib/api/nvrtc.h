/* The command that compiles a request with NVRTC. One thread per plan. */
#ifndef CLIENT_LIB_API_NVRTC_H
#define CLIENT_LIB_API_NVRTC_H

#include "client/lib/api/request.h"
#include "client/lib/plan/plan.h"

bool nvrtc_plan(struct plan *plan, const kc_request *request, struct error *error);

#endif
