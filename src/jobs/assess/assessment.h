#ifndef KITH_JOBS_ASSESS_ASSESSMENT_H
#define KITH_JOBS_ASSESS_ASSESSMENT_H

#include "jobs/fit/risks.h"

/* Judges the risks on the test rows, or without any on the folds, and tells the summary and the
 * text: the figures, or why there are none. This is the one reader of the test rows' labels. */
kith_status kith_assess_fit(kith_run *run, const kith_label_sets *sets,
                            const kith_validation *validation, const kith_selection *selection,
                            kith_results *results);

/* The same for risks that a saved model gave. */
kith_status kith_assess_external(kith_run *run, const kith_judged_risks *judged,
                                 kith_results *results);

/* The judged examples whose entry in `marks` is not `mark`. Check arena->failed before use. */
kith_judged_risks kith_judged_outside(const kith_judged_risks *all, const int32_t *marks,
                                      int32_t mark, kith_arena *arena);

/* The class that a judged row's held-out risks predict. */
int32_t kith_judged_prediction(const kith_results *results, int32_t row);

/* Whether there are 10 of two classes. */
bool kith_has_enough_labels(kith_run *run, const kith_examples *examples, int32_t class_count);

/* Sets `name`, name_low and name_high in an object of the summary. */
void kith_put_figure(kith_run *run, json_t *metrics, const char *name, kith_interval figure);

#endif
