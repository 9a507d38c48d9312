/* The test of a method on pairs: hide a fifth of the links, fit to the rest, and look for them. */
#ifndef KITH_LINKS_HOLDOUT_H
#define KITH_LINKS_HOLDOUT_H

#include "links/figures.h"
#include "links/scorer.h"

enum { KITH_FEWEST_TESTED = 10 };

/* The third row is the count of paths. There is no test unless KITH_FEWEST_TESTED links can be
 * hidden, and as many pairs are unlinked. Those depend on the key, and not on the method. */
kith_status kith_hold_out_links(const kith_network *network, const kith_link_method *method,
                                uint64_t key, kith_link_test *out, const kith_monitor *monitor,
                                kith_error *error);

#endif
