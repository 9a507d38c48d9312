/* Variances that allow for rows of one group being alike. Group ids index `totals`, which is all
 * zeros before and after. `terms` has one for each example, centred on 0. */
#ifndef KITH_EVAL_CLUSTERS_H
#define KITH_EVAL_CLUSTERS_H

#include "eval/labels.h"

/* The variance of the sum of the terms, when only different groups are independent. */
double kith_variance_of_sum(const kith_examples *examples, const double *terms, double *totals);

/* How many groups of one size the examples' groups are worth. */
double kith_effective_groups(const kith_examples *examples, double *totals);

/* Fewer groups than this cannot show how groups vary. */
#define KITH_FEWEST_GROUPS 2.5

/* What the terms' sum of squares must be multiplied by, so that 1.96 deviations make a 95% interval
 * of their sum: 1 without groups, and never less. It allows for the groups being few. */
double kith_design_effect(const kith_examples *examples, const double *terms, double *totals);

#endif
