/* Who in the fitted cohort is most like a patient. */
#ifndef KITH_JOBS_REPORT_SIMILAR_H
#define KITH_JOBS_REPORT_SIMILAR_H

#include "jobs/predict/results.h"
#include "report/browser.h"

/* Start from {run, results}. */
typedef struct {
    kith_run *run;
    const kith_results *results;
    kith_csr graph;
    int32_t *guests; /* each row's number among the guests */
    double *risks;   /* scratch for one row's */
} kith_likeness;

kith_status kith_prepare_likeness(kith_likeness *likeness);

/* Fills in the similar patients of cards[i], which is about rows[i]. They are the nearest among
 * those that the graph links it to or, where it has no links, in the whole cohort. With sparse
 * features they are the first that it links to. */
kith_status kith_find_similar(const kith_likeness *likeness, int32_t count, const int32_t *rows,
                              kith_card *cards);

#endif
