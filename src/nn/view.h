/* The cohort as one pass of a network sees it.
 *
 * A view puts the rows that the pass must answer for first, then their neighbours, then theirs.
 * What any layer needs is then a prefix of the rows, so pruning a layer only shortens its loops. */
#ifndef KITH_NN_VIEW_H
#define KITH_NN_VIEW_H

#include "base/sparse_matrix.h"
#include "graph/csr.h"
#include "kernels/sparse.h"

typedef struct {
    const kith_matrix *features;
    const kith_csr *graph; /* may be NULL */
    /* New patients, or NULL. They read their neighbours among the members, and nobody reads them.
     */
    const kith_matrix *guests;
    const kith_csr *guest_links;
    const int32_t *twins; /* NULL, or the member that each guest stands in for */
    /* NULL, or the features. `features` and `guests` then have their rows, but no columns. */
    const kith_sparse_matrix *sparse, *sparse_guests;
} kith_population;

static inline int32_t kith_input_width(const kith_population *population) {
    return population->sparse ? population->sparse->columns : population->features->columns;
}

typedef struct {
    kith_population population;
    int32_t rows;    /* guests and members */
    int32_t guests;  /* these come first */
    int32_t targets; /* the rows to answer for: the first ones */
    int32_t *member; /* rows: the cohort's row at each place, or -1 for a guest */
    int32_t *place;  /* the inverse, for each row of the cohort; -1 outside a local view */
} kith_view;

static inline int32_t kith_member_count(const kith_view *view) {
    return view->rows - view->guests;
}

/* A graph in a view's order, with a link from each row to itself. */
typedef struct {
    int64_t *offsets; /* rows + 1: the links that each row reads */
    int32_t *sources;
    float *weights; /* w / sqrt(deg(row) deg(source)), where a degree is 1 + the sum of w */
    int32_t *reach; /* rows + 1: the first r rows read only the first reach[r] */
    /* For a backward pass, which gathers gradients in a fixed order instead of scattering them. */
    kith_link_block readers;
    float *reader_weights;
} kith_links;

/* These report failure through arena->failed. */

/* The members keep their order, which makes every sum over them the same for any guests. The
 * targets are the guests or, without any, all members. */
kith_view kith_view_in_order(kith_arena *arena, const kith_population *population);

/* The targets are any guests, and then the given members. */
kith_view kith_view_from_targets(kith_arena *arena, const kith_population *population,
                                 const int32_t *members, int32_t count);

/* A local view: the guests, and the nearest members within `hops` links, up to `most_rows` in all.
 * Links that lead out of it are dropped, but still count towards the degrees. `places` has -1
 * for each member, and becomes the view's: filling a new one would take as long as the cohort is.
 */
kith_view kith_view_around_guests(kith_arena *arena, const kith_population *population,
                                  int32_t hops, int32_t most_rows, int32_t *places);

static inline float *kith_features_at(const kith_view *view, int32_t place) {
    return place < view->guests ? kith_row(view->population.guests, place)
                                : kith_row(view->population.features, view->member[place]);
}

static inline kith_sparse_row kith_sparse_features_at(const kith_view *view, int32_t place) {
    return place < view->guests ? kith_sparse_row_of(view->population.sparse_guests, place)
                                : kith_sparse_row_of(view->population.sparse, view->member[place]);
}

/* `graph` is over the members; NULL leaves the self-links alone. */
kith_links kith_make_links(kith_arena *arena, const kith_view *view, const kith_csr *graph,
                           const kith_csr *guest_links, bool with_readers);

/* The links of the first `rows` rows by their source, earliest reader first. */
kith_link_block kith_links_by_source(kith_arena *arena, const kith_links *links, int32_t rows,
                                     int32_t sources);

#endif
