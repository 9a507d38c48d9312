/* The operations of LanczosNet and AdaLanczosNet. */
#ifndef KITH_NN_OPS_LANCZOS_H
#define KITH_NN_OPS_LANCZOS_H

#include "nn/tape.h"

enum { KITH_MOST_LANCZOS_STEPS = 20, KITH_MOST_SCALES = 4 };

/* Powers of the graph's matrix, in rising order. */
typedef struct {
    int32_t count, powers[KITH_MOST_SCALES];
} kith_scales;

/* ---- The matrix (ops/affinities.c) ---- */

/* A shared row with an entry for each link between members: its strength times a Gaussian kernel
 * of the distance in x, normalised like the links' own weights. x is KITH_PAD wide. */
kith_tensor *kith_affinities(kith_tape *tape, kith_tensor *strengths, kith_tensor *x);

/* ---- Its reduction (ops/lanczos.c) ---- */

/* The matrix is about basis x tridiagonal x basis'. */
typedef struct {
    kith_tensor *basis; /* over rows, a column for each step; zero for guests */
    kith_tensor *tridiagonal;
} kith_krylov;

/* Of the members' `affinities` or, with NULL, of their normalised weights. `start` is a shared row
 * with a number for each member. Steps that find no new direction leave zeros. */
kith_krylov kith_lanczos(kith_tape *tape, kith_tensor *affinities, kith_tensor *start,
                         int32_t steps);

/* basis' x, over the members. */
kith_tensor *kith_project(kith_tape *tape, kith_tensor *basis, kith_tensor *x);

/* ---- Learned filters, all on shared tensors (ops/filters.c) ---- */

typedef struct {
    kith_tensor *vectors; /* in the columns */
    kith_tensor *powers;  /* of the values: a row for each vector, a column for each scale */
} kith_spectrum;

/* Of a constant symmetric matrix. */
kith_spectrum kith_eigenpairs(kith_tape *tape, kith_tensor *matrix, kith_scales scales);

/* A symmetric matrix's powers, one after another in a single row. */
kith_tensor *kith_flat_powers(kith_tape *tape, kith_tensor *matrix, kith_scales scales);

/* ReLU(x first) second. Both maps are affine. */
kith_tensor *kith_perceptron(kith_tape *tape, kith_tensor *x, kith_tensor *first,
                             kith_tensor *second);

/* The sum over the scales of a filter times that scale's share of x's columns. The filters are
 * diagonal and laid out like a spectrum's powers, or else laid out like flat powers and made
 * symmetric. They are divided by the rows of x: at full size a network learns its few labels by
 * heart from the vectors that have not converged, which are noise. */
kith_tensor *kith_filter(kith_tape *tape, kith_tensor *filters, kith_tensor *x, int32_t scales);

#endif
