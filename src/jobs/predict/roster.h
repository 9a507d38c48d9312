/* Who in a long table is left out, who has which label, and whose risks are judged.
 *
 * How an exclusion, a label or a group is read depends on its whole column. So those few columns
 * are held, and read by the code that reads any table. */
#ifndef KITH_JOBS_PREDICT_ROSTER_H
#define KITH_JOBS_PREDICT_ROSTER_H

#include "io/parts.h"
#include "jobs/assess/learned.h"

/* Start from {0}, which stands for a run without --exclude or --label. Free `cohort`. */
typedef struct {
    kith_cohort cohort;    /* the kept rows, without features. Their ids are their numbers */
    const char **excluded; /* as in kith_cohort_options */

    /* The rest is for --label. */
    int32_t *classes; /* of each row of the file */
    kith_recognition recognition;
    bool *learned;       /* for each kept row */
    kith_results judged; /* a few numbers for each row that is; it owns nothing */
    uint64_t *hashes;    /* of the same rows */
    int32_t *correct;    /* the rows of the file whose label was predicted */
    int32_t scored, recorded, correct_count;
} kith_roster;

kith_status kith_read_roster(kith_run *run, kith_long_table *file, const kith_predictor *predictor,
                             kith_roster *roster);

/* Gives their labels to some rows, which were read from `table`. */
void kith_label_rows(const kith_roster *roster, const kith_table *table, kith_cohort *cohort);

/* The next three are for --label, and follow each other. This one comes once roster->recognition
 * has seen every part. */
kith_status kith_choose_judged(kith_run *run, kith_roster *roster);

/* For each scored part in turn: fills its held-out risks, and keeps what is needed of it. */
void kith_record_labelled(kith_roster *roster, kith_results *part);

/* Judges the risks of all parts, and leaves the figures in `sample`, which then points here. */
kith_status kith_assess_roster(kith_run *run, kith_roster *roster, kith_results *sample);

#endif
