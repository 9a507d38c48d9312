/* Explains any rows of a run's results, members of the fitted cohort and guests alike. */
#ifndef KITH_JOBS_EXPLAIN_EXPLAINER_H
#define KITH_JOBS_EXPLAIN_EXPLAINER_H

#include "explain/attributions.h"
#include "jobs/predict/results.h"

/* The arrays live in the run's arena, and have an entry for each row of the results. */
typedef struct {
    kith_run *run;
    const kith_results *results;
    kith_method method;
    kith_explained_columns columns;
    int32_t *guests; /* its place among the placement's guests, if it is one */
    int32_t *kept;   /* its place in results->explanations, or -1. Those are never made twice */
    /* With --mask-links, of the rows explained so far. */
    const kith_link_mask **links;
    int32_t *link_counts;
    int32_t narrowed; /* as in kith_masks */
} kith_explainer;

/* Takes the method from the options. */
kith_status kith_start_explainer(kith_run *run, const kith_results *results,
                                 kith_explainer *explainer);

/* The result lives in `arena`. */
kith_status kith_explain_rows(kith_explainer *explainer, const int32_t *rows, int32_t count,
                              kith_arena *arena, kith_explanations *out);

/* The class whose risk is reported for a row: the positive, or else the predicted. */
int32_t kith_reported_class(const kith_results *results, int32_t row);
double kith_reported_risk(const kith_results *results, int32_t row);

#endif
