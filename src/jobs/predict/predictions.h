/* What fit and predict conclude about each row of a cohort, and predictions.csv. */
#ifndef KITH_JOBS_PREDICT_PREDICTIONS_H
#define KITH_JOBS_PREDICT_PREDICTIONS_H

#include "cohort/cohort.h"
#include "jobs/run.h"

#define KITH_PREDICTIONS_FILE "predictions.csv"

/* The arrays live in the run's arena. */
typedef struct {
    const float *logits;   /* rows x classes, before calibration */
    double *risks;         /* rows x classes */
    double *held_out;      /* the same, from models that never saw the row's label; else NaN */
    const char **roles;    /* "train", "unlabelled" and so on */
    const char **cautions; /* NULL for a row that has none */
    double threshold;      /* the risk from which the positive class is predicted */
} kith_predictions;

kith_status kith_new_predictions(kith_run *run, const kith_cohort *cohort,
                                 kith_predictions *predictions);

int32_t kith_predicted_class(const kith_cohort *cohort, const kith_predictions *predictions,
                             int32_t row);

kith_status kith_write_predictions(kith_run *run, const kith_cohort *cohort,
                                   const kith_predictions *predictions);

/* The same in steps, for a table that comes in parts. */
void kith_write_prediction_heading(kith_run *run, kith_csv_writer *csv, const kith_cohort *cohort);
kith_status kith_write_prediction_rows(kith_run *run, kith_csv_writer *csv,
                                       const kith_cohort *cohort,
                                       const kith_predictions *predictions);

#endif
