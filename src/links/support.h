/* The known links that speak for a pair: the short paths between its ends. */
#ifndef KITH_LINKS_SUPPORT_H
#define KITH_LINKS_SUPPORT_H

#include "links/network.h"

enum { KITH_PATHS_SHOWN = 3 };

/* Common neighbours come first, the rarest first. Paths of three follow, through the nodes that are
 * most like one end and link to the other. */
typedef struct {
    int32_t count;
    int32_t middles[KITH_PATHS_SHOWN][2]; /* from end 0 to end 1; a path of two repeats its one */
    int64_t twos, threes;                 /* how many paths there are */
} kith_support;

/* `out` has a zeroed entry for each link. */
kith_status kith_find_support(const kith_network *network, const kith_links *links,
                              kith_support *out, kith_link_context context);

#endif
