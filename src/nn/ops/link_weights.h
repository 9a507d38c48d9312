/* Other constant weights for the tape's own links than the normalised ones, in one column. */
#ifndef KITH_NN_OPS_LINK_WEIGHTS_H
#define KITH_NN_OPS_LINK_WEIGHTS_H

#include "nn/tape.h"

typedef enum {
    KITH_STRENGTHS, /* as the graph gives them, and 1 from a row to itself */
    KITH_SQUARES,   /* of the normalised weights */
    /* The normalised weights without the link to itself, and scaled up to make good its loss. A
     * vector that spreading leaves as it is comes through these unchanged too. */
    KITH_NEIGHBORS_ONLY
} kith_weighting;

kith_tensor *kith_weighted_links(kith_tape *tape, kith_weighting weighting);

#endif
