/* A cohort described so coarsely that no figure or name in it stands for fewer than 10 patients. */
#ifndef KITH_COHORT_COARSE_H
#define KITH_COHORT_COARSE_H

#include "cohort/cohort.h"
#include "cohort/ranges.h"

enum { KITH_FEWEST_ALIKE = 10 };

typedef struct {
    /* Of the original, its classes and the columns and categories that are left. Its features are
     * those of every row, standardised by `scale`, with 0 where one is missing. */
    kith_cohort cohort;
    double *scale; /* as kith_measure_scale's, from rounded figures */
    kith_range *ranges;
} kith_coarse_cohort;

/* Keeps the columns of the greatest `relevance`, which has an entry for each feature, up to
 * `most_features`. None may be left. Figures come from `count` of the rows. The result lives in
 * `arena`, and points into `cohort`. */
kith_status kith_coarsen(const kith_cohort *cohort, const float *relevance, int32_t most_features,
                         const int32_t *rows, int32_t count, kith_arena *arena,
                         kith_coarse_cohort *out, kith_error *error);

#endif
