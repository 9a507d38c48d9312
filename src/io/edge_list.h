/* An edge list that has no table beside it, and so names its own nodes. */
#ifndef KITH_IO_EDGE_LIST_H
#define KITH_IO_EDGE_LIST_H

#include "io/dictionary.h"
#include "io/edges.h"

typedef enum { KITH_FIRST_IS_EDGE, KITH_FIRST_MAY_BE_HEADER, KITH_FIRST_IS_HEADER } kith_first_line;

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

/* Any text is an id, so the first edge settles the separator for the whole file. The caller frees
 * `list`, even after a failure. */
kith_status kith_edge_list_read(const char *path, const char *encoding, kith_edge_list *list,
                                const kith_monitor *monitor, kith_error *error);

void kith_edge_list_free(kith_edge_list *list);

/* "Drug", "node_1" or "Source ID". */
bool kith_starts_with_heading_word(const char *text);

/* Whether an id from `first` on starts as `text` does before any digit, as node7 does beside node1.
 */
bool kith_has_relatives(const kith_dictionary *ids, int32_t first, const char *text);

#endif
