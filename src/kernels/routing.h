/* DisenGCN's routing. A row is KITH_CHANNELS channels, and column c belongs to channel
 * c % KITH_CHANNELS, so that all channels of a row go through each instruction together. Backward
 * kernels add to the gradient. */
#ifndef KITH_KERNELS_ROUTING_H
#define KITH_KERNELS_ROUTING_H

#include "kernels/sparse.h"

enum { KITH_CHANNELS = 8, KITH_ROUTING_ROUNDS = 6, KITH_WIDEST_ROUTED = 128 };

/* What the backward kernel notes for each link. */
enum { KITH_ROUTING_NOTES = 2 * KITH_ROUTING_ROUNDS * KITH_CHANNELS };

/* A block of rows. The first link of each is the one to itself, whose strength is not used. */
typedef struct {
    kith_link_block links;
    kith_matrix strengths; /* for each link */
    kith_matrix units;     /* all rows, each channel of length 1 or 0 */
} kith_routes;

typedef struct {
    /* Scales each channel to length 1. */
    void (*normalise)(const kith_matrix *x, const kith_matrix *y);
    void (*normalise_backward)(const kith_matrix *x, const kith_matrix *dy, const kith_matrix *dx);

    void (*route)(const kith_routes *routes, const kith_matrix *y);
    /* Repeats the rounds, and replaces each link's row of `returns` by the gradient that it sends
     * back to its source. */
    void (*route_backward)(const kith_routes *routes, const kith_matrix *dy,
                           const kith_matrix *notes, const kith_matrix *returns,
                           const kith_matrix *d_strengths);
} kith_routing_kernels;

KITH_DECLARE_KERNELS(routing)

#endif
