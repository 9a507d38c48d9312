/* External validation: how good predict's risks are, where the new table has labels. */
#ifndef KITH_JOBS_EXTERNAL_H
#define KITH_JOBS_EXTERNAL_H

#include "jobs/results.h"

/* For fit: stores with the model which of its rows' labels it knew, and which share their group. */
kith_status kith_store_learned_rows(kith_run *run, kith_results *results);

/* Whether it knew the label of a member, which may be KITH_GUEST. */
bool kith_was_learned(const kith_predictor *predictor, int32_t member);

/* For predict: judges the risks of all other labelled rows. */
kith_status kith_assess_new_rows(kith_run *run, kith_results *results);

#endif
