/* All that gives a patient a risk. fit makes one, and model.kith holds it. */
#ifndef KITH_JOBS_PREDICT_PREDICTOR_H
#define KITH_JOBS_PREDICT_PREDICTOR_H

#include "cohort/ranges.h"
#include "eval/calibration.h"
#include "jobs/fit/prepare.h"

/* Start from {0}. */
typedef struct {
    const kith_model *model;
    kith_basis basis; /* its store also holds the encoding, and the arrays below */
    kith_store prepared, fitted;
    bool borrowed; /* the stores are a kith_fitted's, and must not be changed */

    kith_strings missing; /* of a loaded one: the --missing codes that fit was given */
    const char *label;    /* likewise, its --label; or NULL */
    int32_t class_count;
    float *logits;                /* the cohort's own, rows x class_count, before calibration */
    kith_calibration calibration; /* a loaded one has no estimates */
    bool prevalence_stated;       /* by the user */
    double threshold;

    const kith_range *ranges; /* for each feature */
    const float *relevance;   /* for each feature: how closely the logits follow it; sums to 1 */
    double oddness;           /* the greatest among the cohort's rows: see cautions.c */
} kith_predictor;

/* Writes the logits of `query`, and fails unless they are finite. */
kith_status kith_score(kith_run *run, const kith_predictor *predictor, const kith_store *fitted,
                       const kith_query *query, float *logits, const kith_monitor *monitor);

/* Adds a model file to the run's folder. */
kith_status kith_save_predictor(kith_run *run, const char *name, const kith_cohort *cohort,
                                kith_predictor *predictor);

/* From a file that messages call `name`. The caller frees `predictor`, even after a failure. */
kith_status kith_read_predictor(const char *path, const char *name, kith_predictor *predictor,
                                uint64_t *hash, kith_error *error);

/* The same for one of a run's inputs, which may be a loaded model. */
kith_status kith_load_predictor(kith_run *run, const char *path, kith_predictor *predictor);

/* Tells the summary which model this is, and what its fit chose. */
void kith_describe_model(kith_run *run, const kith_predictor *predictor);

void kith_predictor_free(kith_predictor *predictor);

#endif
