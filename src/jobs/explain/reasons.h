/* Explanation as a stage of fit, predict and explain. */
#ifndef KITH_JOBS_EXPLAIN_REASONS_H
#define KITH_JOBS_EXPLAIN_REASONS_H

#include "jobs/predict/results.h"

/* Explains the rows marked in `chosen`, or all if it is NULL. Fills the results' explanations and
 * population, writes their files, and tells the summary and the text. */
kith_status kith_give_reasons(kith_run *run, kith_results *results, const bool *chosen);

#endif
