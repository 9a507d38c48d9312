/* What kind of column this is, from the cells that it holds. */
#ifndef KITH_COHORT_PROFILE_H
#define KITH_COHORT_PROFILE_H

#include "cohort/categories.h"
#include "cohort/cohort.h"

/* Kinds that are missing beside numbers. */
#define KITH_VAGUE_KINDS (KITH_KIND(UNKNOWN) | KITH_KIND(NONE) | KITH_KIND(DASH))

typedef struct {
    int32_t of_kind[KITH_CELL_KINDS];
    double minimum, maximum; /* of the cells that have a number */
    int32_t first_fault;     /* the first table row that a column of numbers cannot hold, or -1 */
} kith_tally;

kith_tally kith_tally_cells(kith_slice slice);

/* Whether these are numbers, perhaps with a few slips. */
bool kith_holds_numbers(const kith_tally *tally);

/* The kinds that are missing in this column when it is read as categories. */
uint32_t kith_missing_kinds(kith_slice slice, const kith_tally *tally);

/* Fails, naming the first cell that is no number, if there is one. */
kith_status kith_require_numbers(kith_slice slice, const kith_tally *tally, kith_error *error);

/* Sets the figures of a column of numbers. */
void kith_describe_numbers(const kith_tally *tally, kith_cohort_column *column);

/* Tells the user how many cells of a kept column were laboratory limits. */
void kith_note_limits(kith_cohort *cohort, const kith_cohort_column *column);

/* Sets the column's type, figures, categories and problem, and why it cannot be a feature if so.
 * `categorical` is the user's word that it holds categories. */
kith_status kith_profile_column(kith_slice slice, const kith_tally *tally, bool categorical,
                                kith_cohort *cohort, kith_error *error);

#endif
