/* The operations of Deep Graph Infomax. */
#ifndef KITH_NN_OPS_INFOMAX_H
#define KITH_NN_OPS_INFOMAX_H

#include "nn/tape.h"

/* x where it is positive, and elsewhere x times `slope`, a shared 1 x 1 tensor. */
kith_tensor *kith_sloped_relu(kith_tape *tape, kith_tensor *x, kith_tensor *slope);

/* The logistic function of the members' mean, as a shared row. */
kith_tensor *kith_summarise(kith_tape *tape, kith_tensor *z);

/* The members' mean binary cross-entropy, when all are real or all are not, and the log-odds of
 * being real is z . direction + offset. Those two are shared. */
kith_tensor *kith_discriminate(kith_tape *tape, kith_tensor *z, kith_tensor *direction,
                               kith_tensor *offset, bool real);

#endif
