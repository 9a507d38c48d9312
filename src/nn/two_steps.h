#ifndef KITH_NN_TWO_STEPS_H
#define KITH_NN_TWO_STEPS_H

#include "nn/tape.h"

/* Links of weight 1 between rows that are one or two steps apart in the view's graph, normalised by
 * their own degrees. NULL when out of memory. A hub makes their number quadratic, so more than 2^28
 * of them (6 GB) count as that too. */
const kith_links *kith_two_step_links(kith_tape *tape);

#endif
