/* The eigensolver's basis, on which its rounds (eigen.c) and its filter (chebyshev.c) both work. */
#ifndef KITH_GRAPH_SUBSPACE_H
#define KITH_GRAPH_SUBSPACE_H

#include "graph/eigen.h"
#include "graph/panels.h"

#define KITH_EIGEN_NOISE 1e-6 /* in a residual, as a share of the largest value */
#define KITH_EIGEN_TIE 2e-5   /* values within this share of each other count as equal */

typedef struct {
    double value, residual;
    /* What the order goes by. By magnitude it is |Ax|, since a mixture of a positive and a
     * negative pair has a value near 0. */
    double merit;
    int32_t column;
} kith_ritz_pair;

typedef struct {
    const kith_eigen_problem *problem;
    const kith_monitor *monitor;
    kith_panels basis;
    int32_t width, wanted;
    kith_ritz_pair *pairs; /* leading first, with columns in the basis */
    double scale;          /* the largest magnitude */
    double tolerance;
} kith_subspace;

/* A pair's residual over the one allowed. */
static inline double kith_excess(const kith_subspace *space, const kith_ritz_pair *pair) {
    return pair->residual /
           (space->tolerance * fabs(pair->value) + KITH_EIGEN_NOISE * space->scale + 1e-30);
}

static inline kith_panels kith_first_panels(const kith_subspace *space, int32_t count) {
    return (kith_panels){space->basis.rows, count, space->basis.panels};
}

/* One panel of the basis, and a thread's room to work on it. */
typedef struct {
    const kith_subspace *space;
    int32_t number;
    float *panel, *spares[3];
    double *overlaps; /* scratch for those with the whole basis */
    float *weights;   /* KITH_PAD for each vector of the basis */
    void *scratch;    /* the operator's */
} kith_panel_desk;

static inline void kith_apply_operator(const kith_panel_desk *desk, const float *x, float *y) {
    desk->space->problem->apply(desk->space->problem->user, x, y, desk->scratch);
}

typedef struct {
    kith_status (*run)(const kith_panel_desk *desk, void *user, kith_error *error);
    void *user;
    int32_t spares; /* how many it needs */
} kith_panel_work;

/* For the panels from `first` to `end` - 1, in any order and maybe side by side. */
kith_status kith_work_on_panels(const kith_subspace *space, int32_t first, int32_t end,
                                kith_panel_work work, kith_error *error);

/* Passes the basis through a polynomial of the operator, of a degree up to `highest`, that is small
 * on the unwanted part of the spectrum. */
kith_status kith_filter_basis(const kith_subspace *space, int32_t highest, kith_error *error);

#endif
