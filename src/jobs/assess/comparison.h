/* --compare: kith's AUC against that of a score which the clinic already uses. */
#ifndef KITH_JOBS_ASSESS_COMPARISON_H
#define KITH_JOBS_ASSESS_COMPARISON_H

#include "jobs/predict/results.h"

/* Fails if --compare is given and there is no label with a positive class. */
kith_status kith_check_comparison(kith_run *run, const kith_cohort *cohort);

/* On those of results->judged that have the score. Tells the summary and the text. */
kith_status kith_compare_with_score(kith_run *run, const kith_results *results);

#endif
