/* What `auto` knows of a pair: its ends' degrees and neighbourhoods, the short paths between them,
 * and their places in an embedding. docs/links.md lists the columns. */
#ifndef KITH_LINKS_EVIDENCE_H
#define KITH_LINKS_EVIDENCE_H

#include "links/search.h"

enum { KITH_EVIDENCE_COLUMNS = 48 };

typedef struct {
    kith_paths paths;
    /* The share of the links that is in view. Measures are scaled to what all would give, so that a
     * blend learned with some hidden still holds when none is. Above 1, there are more by now. */
    float share;
    kith_factors factors; /* of the adjacency matrix */
} kith_evidence;

kith_status kith_gather_evidence(const kith_network *network, float share, uint64_t key,
                                 kith_evidence *out, kith_link_context context);

/* Fills the first links->count rows of KITH_EVIDENCE_COLUMNS zeros. */
kith_status kith_describe_links(const kith_evidence *evidence, const kith_links *links, float *rows,
                                kith_link_context context);

/* The columns' weights before anything is learned. The first column is constant, and the last
 * is always 0. */
void kith_usual_weights(const kith_network *network, float weights[KITH_EVIDENCE_COLUMNS]);

/* On about how many nodes a row's evidence rests: those that link to one end, each counted by the
 * square of its likeness to the other. */
float kith_count_witnesses(const float *row);

/* Up to three times `each` candidates that some of the evidence favours, sorted. */
kith_status kith_promising_links(const kith_evidence *evidence, int32_t each, kith_links *out,
                                 kith_link_context context);

#endif
