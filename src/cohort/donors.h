/* Fills missing cells from the nearest rows that have them, as scikit-learn's KNNImputer does. */
#ifndef KITH_COHORT_DONORS_H
#define KITH_COHORT_DONORS_H

#include "base/matrix.h"
#include "kith/status.h"

/* Replaces each NaN in `rows` by the mean of that column over the 10 nearest donors that have it,
 * or by 0 if none of those shares a column with the row. Nearness is the mean squared difference
 * over shared columns, and ties go to the lower donor. Both matrices come from kith_apply_scale().
 * A row's result does not depend on the other rows. */
kith_status kith_fill_from_donors(const kith_matrix *donors, const kith_matrix *rows,
                                  const kith_monitor *monitor, kith_error *error);

#endif
