#ifndef KITH_JOBS_PREDICT_H
#define KITH_JOBS_PREDICT_H

#include "jobs/results.h"

/* Loads the model in the first input, and gives a risk to each row of the others. Judges those that
 * have labels. Writes no file.
 */
kith_status kith_predict_table(kith_run *run, kith_results *results);

#endif
