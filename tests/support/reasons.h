/* Reading the explanations that the program wrote. For scratch tests. */
#ifndef KITH_TESTS_REASONS_H
#define KITH_TESTS_REASONS_H

#include "support/program.h"

double logit_of(const char *risk);

/* Each row of FOLDER/explanations.csv sums to the logit of its risk in FOLDER/predictions.csv.
 * Returns how far apart the baselines lie. */
double assert_reasons_add_up(const char *folder);

#endif
