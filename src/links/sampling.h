/* Hiding links, and drawing pairs that are none. */
#ifndef KITH_LINKS_SAMPLING_H
#define KITH_LINKS_SAMPLING_H

#include "links/network.h"

typedef struct {
    kith_network rest;
    kith_links hidden; /* sorted */
} kith_hiding;

/* Hides one link in `parts` at random, passing over any that is a node's last. With one key, the
 * parts from 0 to `parts` - 1 overlap only as far as links were passed over. */
kith_status kith_hide_links(const kith_network *network, int32_t part, int32_t parts, uint64_t key,
                            kith_hiding *out, kith_link_context context);

/* The network's links, sorted. Check arena->failed. */
kith_links kith_known_links(const kith_network *network, kith_arena *arena);

/* `wanted` of the links at random, in their order; or all. Check arena->failed. */
kith_links kith_some_links(const kith_links *links, int32_t wanted, uint64_t key,
                           kith_arena *arena);

/* Distinct candidates, each as likely as any other, and sorted; all, if there are no more. */
kith_status kith_draw_unlinked(const kith_network *network, int32_t wanted, uint64_t key,
                               kith_links *out, kith_link_context context);

/* For each of `links`, a candidate of `network` whose ends have, in `seen`, about the degrees of
 * its own. They may repeat. The network must have a candidate. */
kith_status kith_draw_matched(const kith_network *network, const kith_csr *seen,
                              const kith_links *links, uint64_t key, kith_links *out,
                              kith_link_context context);

#endif
