/* The operations of GRAND++'s equation dZ/dt = a (PZ - Z) + S. */
#ifndef KITH_NN_OPS_GRAND_H
#define KITH_NN_OPS_GRAND_H

#include "nn/tape.h"

/* S: at each of the given members, its row of x less their mean; 0 elsewhere. */
kith_tensor *kith_source_term(kith_tape *tape, kith_tensor *x, const int32_t *members,
                              int32_t count);

/* The mean of a per-link tensor's columns. */
kith_tensor *kith_link_mean(kith_tape *tape, kith_tensor *x);

/* z + a (target - z), where a is the logistic function of the 1 x 1 `rate`. */
kith_tensor *kith_relax(kith_tape *tape, kith_tensor *z, kith_tensor *target, kith_tensor *rate);

#endif
