/* Whether the labelled rows are unlike the cohort in more than the mix of their classes, as
 * patients sent for a scan are. A case-control sample is not. */
#ifndef KITH_EVAL_SELECTION_H
#define KITH_EVAL_SELECTION_H

#include "base/matrix.h"
#include "eval/prevalence.h"
#include "kith/status.h"

typedef struct {
    bool differs;
    int32_t feature; /* the one that shows it best; -1 for how unusual the rows are on the whole */
    double shift;    /* of the labelled rows from the cohort there, in standard deviations */
} kith_selection;

/* `features` are centred and of unit variance. `shares` are the classes' among the rows that are
 * not `known`, whose groups are numbered below features->rows. */
kith_status kith_test_selection(const kith_matrix *features, const kith_examples *known,
                                int32_t class_count, const kith_interval *shares,
                                kith_selection *out, kith_error *error);

#endif
