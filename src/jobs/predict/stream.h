/* kith predict on a table that is too long to hold: docs/scale.md. */
#ifndef KITH_JOBS_PREDICT_STREAM_H
#define KITH_JOBS_PREDICT_STREAM_H

#include "io/parts.h"
#include "jobs/predict/results.h"

/* Whether each row's results can be had from its part of the table alone. */
bool kith_can_stream(const kith_run *run, const kith_predictor *predictor);

/* The run's table, ready for kith_survey_table(). */
kith_long_table kith_table_to_stream(const kith_run *run, const kith_predictor *predictor,
                                     const char *text);

/* Checks every row of a surveyed table, then writes each one's prediction and explanation, and the
 * pages. `results` comes with its predictor, and is used up. */
kith_status kith_predict_in_parts(kith_run *run, kith_long_table *file, kith_results *results);

#endif
