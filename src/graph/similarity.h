/* The graph that links each patient to similar ones, and the links of new patients into it. */
#ifndef KITH_GRAPH_SIMILARITY_H
#define KITH_GRAPH_SIMILARITY_H

#include "base/store.h"
#include "graph/csr.h"
#include "graph/search.h"
#include "kith/status.h"

typedef enum {
    KITH_RULE_KNN,   /* two rows are linked if either is among the other's nearest */
    KITH_RULE_KERNEL /* the thresholded kernel of Kim, Wang and Choe 2024 */
} kith_graph_rule;

typedef struct {
    kith_graph_rule rule;
    int32_t neighbors; /* 0: 20. Capped at rows - 1 */
    double mu;         /* the kernel's width. 0: the one that meets the edge budget */
    int64_t edges;     /* the kernel's edge budget. 0: 1.02 for each row, as in the paper */
    kith_search search;
} kith_similarity_options;

/* Adds the graph and its rule's state to `store`, and points `out` at the graph, which has no
 * weights. kith_stored_graph() finds it again. Time O(rows^2 x columns), or O(rows^1.5 x columns)
 * if approximate. */
kith_status kith_similarity_graph(const kith_matrix *features,
                                  const kith_similarity_options *options, kith_store *store,
                                  kith_csr *out, const kith_monitor *monitor, kith_error *error);

/* The width of the kernel that made the store's graph, or 0 if another rule made it. */
double kith_kernel_mu(const kith_store *store);

/* The share of each row's true nearest that were found; NaN if the search was exact. */
double kith_graph_recall(const kith_store *store);

/* Each guest's neighbours among the rows of `features`, by the rule that made the store's graph:
 * its own nearest and every row that would count it among its nearest, or every row that passes
 * the kernel's threshold. A guest's links do not depend on the other guests. `out` lives in
 * `arena`. */
kith_status kith_link_guests(const kith_matrix *features, const kith_store *store,
                             const kith_matrix *guests, kith_arena *arena, kith_csr *out,
                             const kith_monitor *monitor, kith_error *error);

#endif
