/* The population view in files, in the summary and in words. */
#ifndef KITH_JOBS_EXPLAIN_GROUPS_H
#define KITH_JOBS_EXPLAIN_GROUPS_H

#include "jobs/predict/results.h"

kith_status kith_report_groups(kith_run *run, const kith_results *results);

/* One line, such as "glucose +0.41, age -0.20". `values` has an entry for each column. */
void kith_print_reasons(FILE *text, const kith_explanations *explanations, const double *values,
                        const int32_t *columns, int32_t count);

/* The class that a group of patients is predicted to have; NULL with a positive class, or if it
 * mixes several. */
const char *kith_class_of_group(const kith_results *results, int32_t group);

#endif
