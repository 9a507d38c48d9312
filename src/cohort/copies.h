/* Knows a patient again whose values were rounded otherwise, or corrected in a few cells.
 *
 * Two values agree if one may be the other, rounded. A row is a copy of a member if nearly all of
 * its values agree, and they are so rare in the cohort that this can hardly be chance. */
#ifndef KITH_COHORT_COPIES_H
#define KITH_COHORT_COPIES_H

#include "cohort/cohort.h"

typedef struct {
    kith_matrix members; /* standardised, with NaN where a value is missing */
    const double *scale; /* by which they are, as kith_measure_scale's */
    uint64_t *sorted;    /* for each feature, members.rows words of base/sort.h */
    int32_t *observed;   /* how many of those have a value */
    float *steps;        /* what they were rounded to, in their own unit */
} kith_originals;

/* Time and memory are linear. Check arena->failed before use. */
kith_originals kith_index_originals(kith_matrix members, const double *scale, kith_arena *arena);

/* What is known of one row, and what is found. Members are -1 where there is none. */
typedef struct {
    int32_t row;
    int32_t twin;     /* a member that equals it in every feature */
    int32_t namesake; /* the member that has its id, who may differ in more values */
    bool is_copy;
} kith_suspect;

/* Sets `is_copy` for some of the rows of `cohort`. No row's result depends on another. */
kith_status kith_find_copies(const kith_originals *originals, const kith_cohort *cohort,
                             kith_suspect *suspects, int32_t count, const kith_monitor *monitor,
                             kith_error *error);

#endif
