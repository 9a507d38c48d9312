/* Who in a long table is left out, and who has which label.
 *
 * How an exclusion or a label is read depends on its whole column. So those few columns are held,
 * and read by the code that reads any table. */
#ifndef KITH_JOBS_ROSTER_H
#define KITH_JOBS_ROSTER_H

#include "io/parts.h"
#include "jobs/results.h"

/* Start from {0}, which stands for a run without --exclude or --label. Free `cohort`. */
typedef struct {
    kith_cohort cohort;    /* the kept rows, without features. Their ids are their numbers */
    const char **excluded; /* as in kith_cohort_options */
    int32_t *classes;      /* of each row of the file */
    kith_results labelled; /* a few numbers for each kept row that has a label; it owns nothing */
    int32_t recorded;
} kith_roster;

kith_status kith_read_roster(kith_run *run, kith_long_table *file, const kith_predictor *predictor,
                             kith_roster *roster);

/* Gives their labels to some rows, which were read from `table`. */
void kith_label_rows(const kith_roster *roster, const kith_table *table, kith_cohort *cohort);

/* For each scored part in turn: fills its held-out risks, and keeps what the assessment needs. */
void kith_record_labelled(kith_roster *roster, kith_results *part);

/* Judges the risks of all parts, and leaves the figures in `sample`, which then points here. */
kith_status kith_assess_roster(kith_run *run, kith_roster *roster, kith_results *sample);

#endif
