/* Squared distances between rows.
 *
 * |a|^2 + |b|^2 - 2 a.b comes fast from a matrix product, but rounds badly. So it serves only as a
 * lower bound that rules out nearly all pairs, and the rest are measured directly. Results thus do
 * not depend on how the work was cut up. */
#ifndef KITH_KERNELS_DISTANCE_H
#define KITH_KERNELS_DISTANCE_H

#include <float.h>

#include "base/matrix.h"
#include "kernels/cpu.h"

/* A panel is this many rows, transposed: columns x KITH_PANEL floats. */
enum { KITH_PANEL = 64 };

/* Taking this share off both rows' squared norms covers every rounding error of a bound. */
static inline float kith_norm_slack(int32_t columns) {
    return (float)(3 * (int64_t)columns + 16) * FLT_EPSILON;
}

/* Some rows against one panel. */
typedef struct {
    int32_t rows, lanes;                 /* lanes: a multiple of KITH_PAD, up to KITH_PANEL */
    const float *products;               /* rows x KITH_PANEL */
    const float *row_norms, *lane_norms; /* less the slack. NaN: never close */
    const float *row_reach, *lane_reach; /* a pair is close within the larger of its two */
} kith_screen;

/* Rows with missing cells, which hold -0, so that they add nothing to a product. */
typedef struct {
    const float *norms;     /* squared, less the slack */
    const int64_t *offsets; /* row i misses columns gaps[offsets[i]] to gaps[offsets[i + 1] - 1] */
    const int32_t *gaps;
} kith_gaps;

enum { KITH_RECEIVERS = 48 };

/* KITH_RECEIVERS rows against one panel of donors. */
typedef struct {
    const float *panel;
    kith_gaps donors, receivers;
    const float *observed; /* for each donor, how many columns it has */
    const float *squares;  /* columns x KITH_RECEIVERS: the receivers' values, squared */
    float *bounds;         /* receivers x KITH_PANEL. In: the products. Out: the bounds */
    ptrdiff_t bounds_stride;
} kith_gap_tile;

typedef struct {
    /* Symmetric, and 0 between equal rows. `stride` counts the padding, which is zero. */
    float (*between)(int32_t stride, const float *a, const float *b);
    /* The mean of the squared differences over the columns where neither row is NaN; NaN if there
     * is no such column. */
    float (*between_observed)(int32_t columns, const float *a, const float *b);
    /* Lists row * KITH_PANEL + lane for each pair that may be close, and returns how many. */
    int32_t (*screen)(const kith_screen *screen, int32_t *hits);
    /* Lower bounds on between_observed(), or infinity where it is NaN. */
    void (*bound_observed)(const kith_gap_tile *tile);
    /* A value that at least `rank` of the bounds do not exceed, and as a rule few more, counting
     * only donors that have one column. `column` is its place in the first panel. It may be
     * infinite. */
    float (*cutoff)(int32_t panels, const float *bounds, const float *column, ptrdiff_t panel_step,
                    int32_t rank);
    /* Lists the places of the bounds in (low, high], and returns how many. */
    int32_t (*select)(int32_t panels, const float *bounds, float low, float high, int32_t *places);
} kith_distance_kernels;

KITH_DECLARE_KERNELS(distance)

#endif
