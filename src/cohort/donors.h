/* Fills missing cells from the nearest rows that have them, as scikit-learn's KNNImputer does. */
#ifndef KITH_COHORT_DONORS_H
#define KITH_COHORT_DONORS_H

#include "base/matrix.h"
#include "kith/status.h"

enum { KITH_DONORS = 10 };
#define KITH_FILLING_STAGE "filling in missing values"

/* Replaces each NaN in `rows` by the mean of that column over the 10 nearest donors that have it,
 * or by 0 if none of those shares a column with the row. Nearness is the mean squared difference
 * over shared columns, and ties go to the lower donor. Both matrices come from kith_apply_scale().
 * A row's result does not depend on the other rows. */
kith_status kith_fill_from_donors(const kith_matrix *donors, const kith_matrix *rows,
                                  const kith_monitor *monitor, kith_error *error);

/* The same search, which instead writes KITH_DONORS entries of graph/shortlist.h for each NaN, row
 * by row. */
kith_status kith_list_donors(const kith_matrix *donors, const kith_matrix *rows, uint64_t *lists,
                             const kith_monitor *monitor, kith_error *error);

/* The rest is shared with the approximate search. */

int32_t kith_count_gaps(const kith_matrix *matrix, int32_t row);

/* One row's gaps that still lack their donors. */
typedef struct {
    float *row;
    int32_t count;
    const int32_t *columns;
    uint64_t *lists; /* KITH_DONORS for each */
} kith_open_gaps;

/* Returns whether any list took the donor. */
bool kith_offer_donor(const kith_matrix *donors, const kith_open_gaps *gaps, int32_t donor);
void kith_fill_gaps(const kith_matrix *donors, const kith_open_gaps *gaps);

#endif
