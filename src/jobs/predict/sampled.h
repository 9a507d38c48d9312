/* The rows of a long table that are held, and the pages that are made from them. */
#ifndef KITH_JOBS_PREDICT_SAMPLED_H
#define KITH_JOBS_PREDICT_SAMPLED_H

#include "jobs/explain/explainer.h"
#include "jobs/predict/highest.h"
#include "jobs/predict/roster.h"

/* Set the first three fields, and leave the others zero. The passes of jobs/predict/stream.h fill
 * `roster`, `whole` and `highest`. */
typedef struct {
    kith_run *run;
    kith_long_table *file;
    kith_results *sample; /* comes with its predictor */
    kith_roster roster;
    kith_cohort whole; /* its columns count every row, and it has no features */
    kith_highest highest;
    int32_t *sampled;              /* the sample's rows in the file */
    kith_results browsed, correct; /* each owns only its cohort */
} kith_sampled_table;

/* Uses up some rows of the file to make results->cohort, with their labels. */
kith_status kith_admit_rows(const kith_sampled_table *self, kith_run *run, kith_table *table,
                            kith_cohort_options options, kith_results *results);

/* The same for rows that are still to be read. They rise. */
kith_status kith_load_rows(kith_sampled_table *self, const int32_t *rows, int32_t count,
                           kith_results *results);

/* Draws the sample, once `whole` has counted the rows. */
kith_status kith_load_sample(kith_sampled_table *self);

/* Fills results->explanations for every row, in the run's arena. */
kith_status kith_explain_all(kith_explainer *explainer, kith_results *results);

/* Once every row is scored: writes the pages and the groups' files. */
kith_status kith_write_sampled_pages(kith_sampled_table *self);

void kith_sampled_table_free(kith_sampled_table *self);

#endif
