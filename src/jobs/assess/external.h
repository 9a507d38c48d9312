/* External validation: how good predict's risks are, where the new table has labels. */
#ifndef KITH_JOBS_ASSESS_EXTERNAL_H
#define KITH_JOBS_ASSESS_EXTERNAL_H

#include "jobs/predict/results.h"

/* Warns if --label is another rule than the model's fit was given. */
kith_status kith_check_label_rule(kith_run *run, const kith_predictor *predictor);

/* Makes the risks of the labelled rows their held-out ones, unless they are `learned`. */
void kith_hold_out_risks(kith_results *results, const bool *learned);

/* Judges the held-out risks. `hashes` has kith_hash_row() of each row. */
kith_status kith_assess_held_out(kith_run *run, kith_results *results, const uint64_t *hashes);

/* With --label, finds the learned rows of a whole table, and judges the others. */
kith_status kith_assess_new_rows(kith_run *run, kith_results *results);

#endif
