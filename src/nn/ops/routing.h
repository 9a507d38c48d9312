/* DisenGCN's layer, which has no parameters. */
#ifndef KITH_NN_OPS_ROUTING_H
#define KITH_NN_OPS_ROUTING_H

#include "kernels/routing.h"
#include "nn/tape.h"

/* Each row shares its neighbours among its channels, by how well they agree there. The width is a
 * multiple of KITH_PAD, and at most KITH_WIDEST_ROUTED. */
kith_tensor *kith_route(kith_tape *tape, kith_tensor *strengths, kith_tensor *x);

#endif
