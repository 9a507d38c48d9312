/* The test of a method on pairs: hide a fifth of the links, fit to the rest, and look for them. */
#ifndef KITH_LINKS_HOLDOUT_H
#define KITH_LINKS_HOLDOUT_H

#include "links/figures.h"
#include "links/scorer.h"

enum { KITH_HOLDOUT_ROWS = 3, KITH_FEWEST_TESTED = 10 };

typedef struct {
    int32_t hidden; /* 0: under KITH_FEWEST_TESTED links could be hidden, or pairs are unlinked */
    kith_link_figures rows[KITH_HOLDOUT_ROWS]; /* the method, the degrees, the count of paths */
} kith_holdout;

/* The hidden and the false links depend on the key, and not on the method. */
kith_status kith_hold_out_links(const kith_network *network, const kith_link_method *method,
                                uint64_t key, kith_holdout *out, const kith_monitor *monitor,
                                kith_error *error);

#endif
