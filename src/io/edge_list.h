/* An edge list that has no table beside it, and so names its own nodes. */
#ifndef KITH_IO_EDGE_LIST_H
#define KITH_IO_EDGE_LIST_H

#include "io/edges.h"
#include "io/first_line.h"

/* The start of a column's name. */
typedef char kith_heading[64];

/* Start from {0}, or from {.exact = true}. */
typedef struct {
    bool exact;          /* the weights go to `exact_weights`, and not to edges.weights */
    kith_dictionary ids; /* in the order of the file, with those whose edges all weigh 0 */
    kith_edges edges;
    double *exact_weights;
    kith_first_line first_line;
    kith_heading headings[2]; /* of the two ends; empty without a header */
    /* Set this for a list of pairs to look up among these ids. Every line is then kept, fields
     * beside the two ids are ignored, and a first line with a known id is no header. */
    const kith_dictionary *known;
} kith_edge_list;

/* Any text is an id, so one separator serves the whole file. The caller frees
 * `list`, even after a failure. */
kith_status kith_edge_list_read(const char *path, const char *encoding, kith_edge_list *list,
                                const kith_monitor *monitor, kith_error *error);

void kith_edge_list_free(kith_edge_list *list);

#endif
