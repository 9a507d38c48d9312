/* What fit and predict know when their stages are done, for whatever reports on it. */
#ifndef KITH_JOBS_PREDICT_RESULTS_H
#define KITH_JOBS_PREDICT_RESULTS_H

#include "eval/performance.h"
#include "explain/population.h"
#include "jobs/predict/placement.h"
#include "jobs/predict/predictions.h"
#include "jobs/predict/predictor.h"

/* Start from {0}. It points into the run's arena. */
typedef struct kith_results {
    kith_cohort cohort;   /* the rows that the run was given */
    int32_t sampled_from; /* if not 0, they are a random sample of so many, whose explanations are
                             written */
    /* Beside a sample, each NULL or: the rows that `judged` counts, all rows with their groups, and
     * those of patients.html. */
    const kith_cohort *labelled, *grouped;
    const struct kith_results *browsed;
    kith_predictor predictor;
    kith_placement placement;
    kith_predictions predictions;
    /* The held-out risks that the figures come from. It has no examples if they are withheld. */
    kith_judged_risks judged;
    kith_performance performance;
    /* Every row's, up to 20,000 rows (fewer of a wide table). Past that, those of the highest
     * risks, the population's leaves and a random sample. With --no-report, both are empty. */
    kith_explanations explanations;
    kith_population_view population;
} kith_results;

/* The rows that results->judged refers to. */
static inline const kith_cohort *kith_judged_cohort(const kith_results *results) {
    return results->labelled ? results->labelled : &results->cohort;
}

static inline void kith_results_free(kith_results *results) {
    kith_predictor_free(&results->predictor);
    kith_cohort_free(&results->cohort);
}

#endif
