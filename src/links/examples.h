/* What `auto` learns its blend from. A tenth of the links is hidden, and they and some unlinked
 * pairs are described from the rest: so they look as links that are truly missing will. */
#ifndef KITH_LINKS_EXAMPLES_H
#define KITH_LINKS_EXAMPLES_H

#include "links/evidence.h"

typedef struct {
    int32_t count, links;
    float *rows;    /* of KITH_EVIDENCE_COLUMNS */
    float *targets; /* 1 for a hidden link */
    /* What the sampling multiplies each row's odds by. It favours the unlinked pairs that
     * look like links, as those decide the top of a list. */
    float *factors;
} kith_link_examples;

kith_status kith_draw_link_examples(const kith_network *network, uint64_t key,
                                    kith_link_examples *out, kith_link_context context);

/* How many candidates each kind of evidence should put on a shortlist. */
int32_t kith_shortlist_size(const kith_network *network);

#endif
