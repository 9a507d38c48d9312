/* The thresholded kernel of Kim, Wang and Choe 2024, after Wang et al. 2014.
 *
 * With d the squared distance of two rows, and each row's spread the mean d to its k nearest,
 * sigma = mu (spread_i + spread_j + d) / 3. The rows are linked if a normal density of that width
 * exceeds 1e-9 at d. */
#ifndef KITH_GRAPH_AFFINITY_H
#define KITH_GRAPH_AFFINITY_H

#include "graph/sweep.h"

typedef struct {
    double mu;
    const double *member_spreads, *guest_spreads; /* without guests, both are the cohort's */
    const kith_cells *index;                      /* as in kith_sweep */
} kith_affinity;

/* From the first k of each row's nearest. */
void kith_measure_spreads(const kith_nearest *nearest, int32_t k, double *spreads);

/* Adds the pairs that pass the threshold to `links`. `guests` may be NULL. */
kith_status kith_affinity_links(const kith_affinity *kernel, const kith_matrix *cohort,
                                const kith_matrix *guests, kith_links *links,
                                const kith_monitor *monitor, kith_error *error);

/* How many nearest rows kith_affinity_within_budget() needs for a budget. */
int32_t kith_nearest_for_budget(int32_t rows, int64_t edges);

/* Sets kernel->mu so that `edges` pairs pass, or fewer where they tie, and lists those. */
kith_status kith_affinity_within_budget(kith_affinity *kernel, const kith_matrix *cohort,
                                        const kith_nearest *nearest, int64_t edges,
                                        kith_links *links, const kith_monitor *monitor,
                                        kith_error *error);

#endif
