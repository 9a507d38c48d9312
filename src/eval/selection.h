/* Whether the labelled rows are unlike the cohort in more than the mix of their classes, as
 * patients sent for a scan are. A case-control sample is not. */
#ifndef KITH_EVAL_SELECTION_H
#define KITH_EVAL_SELECTION_H

#include "base/matrix.h"
#include "eval/prevalence.h"
#include "kith/status.h"

/* Traits of a whole row: how extreme it is, and how far it follows the cohort's common patterns. */
enum { KITH_ODDNESS = -1, KITH_CONFORMITY = -2 };

typedef struct {
    bool differs;
    int32_t feature; /* the one that shows it best, or else a trait */
    double shift;    /* of the labelled rows from the cohort there, in standard deviations */
} kith_selection;

/* `features` are centred and of unit variance. `shares` are the classes' among the rows that are
 * not `known`, whose groups are numbered below features->rows. */
kith_status kith_test_selection(const kith_matrix *features, const kith_examples *known,
                                int32_t class_count, const kith_interval *shares,
                                kith_selection *out, kith_error *error);

#endif
