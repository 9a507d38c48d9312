#ifndef KITH_JOBS_ASSESSMENT_H
#define KITH_JOBS_ASSESSMENT_H

#include "jobs/risks.h"

/* Judges the risks on the test rows, or without any on the folds, and tells the summary and the
 * text: the figures, or why there are none. This is the one reader of the test rows' labels. */
kith_status kith_assess_fit(kith_run *run, const kith_label_sets *sets,
                            const kith_validation *validation, const kith_selection *selection,
                            kith_results *results);

#endif
